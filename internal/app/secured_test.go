package app

import (
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// lines passes on a log's lines while there is room.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func TestNATSWithTLSAndCredentials(t *testing.T) {
	pair, stranger := issue(t, t.TempDir(), "nats", "127.0.0.1"), issue(t, t.TempDir(), "nats", "127.0.0.1")
	cfg := testConfig(t)
	cfg.NATSURL, cfg.NATSCreds = testenv.SecuredNATS(t, pair)
	cfg.NATSCA = pair.CA

	connected, err := openBus(&cfg.Config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer connected.Close()
	if _, err := connected.TLSConnectionState(); err != nil {
		t.Fatal(err)
	}
	server, _ := start(t, cfg)
	wantWholeAPI(t, server, server.AdminKey)

	for want, change := range map[string]func(*Config){
		"certificate signed by unknown authority": func(c *Config) { c.NATSCA = stranger.CA },
		"authorization violation":                 func(c *Config) { c.NATSCreds = "" },
		"secure connection not available":         func(c *Config) { c.NATSURL = testenv.NATS(t).URL },
		"--nats-creds: ":                          func(c *Config) { c.NATSCreds = pair.Key },
		"--nats-ca: ":                             func(c *Config) { c.NATSCA = pair.Key },
	} {
		changed, log := cfg.Config, make(lines, 1)
		change(&changed)
		refused, err := openBus(&changed, slog.New(slog.NewTextHandler(log, nil)))
		if err != nil {
			log <- err.Error()
		} else {
			t.Cleanup(func() { refused.Close() })
			if refused.IsConnected() {
				t.Fatalf("%s: it connected", want)
			}
		}
		if got := <-log; !strings.Contains(strings.ToLower(got), want) {
			t.Errorf("want %q, got %s", want, got)
		}
	}
}

func TestPostgresWithTLSAndCredentials(t *testing.T) {
	const password = "hunter2 p@ss/%"
	dir := t.TempDir()
	pair, client := issue(t, dir, "postgres", "127.0.0.1"), issue(t, dir, "headrace")
	base, _ := url.Parse(testenv.SecuredPostgres(t, pair, password))
	with := func(password, mode, ca string) string {
		base.User = url.UserPassword("headrace", password)
		base.RawQuery = url.Values{"sslmode": {mode}, "sslrootcert": {ca}, "sslcert": {client.Cert}, "sslkey": {client.Key}}.Encode()
		return base.String()
	}
	cfg := testConfig(t)
	cfg.DatabaseURL = with(password, "verify-full", pair.CA)
	server, _ := start(t, cfg)
	wantWholeAPI(t, server, server.AdminKey)

	for want, databaseURL := range map[string]string{
		"password authentication failed": with("hunter2", "verify-full", pair.CA),
		"no encryption":                  with(password, "disable", pair.CA),
		"unknown authority":              with(password, "verify-full", issue(t, t.TempDir(), "other").CA),
	} {
		if _, err := openDatabase(t.Context(), &Config{DatabaseURL: databaseURL}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
