package triggers

import (
	"crypto/tls"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
)

func TestConnectWithCredentialsAndTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", roots)
	secure := &tls.Config{Certificates: certified.TLS.Certificates, MinVersion: tls.VersionTLS12}
	for name, c := range map[string]struct {
		options *server.Options
		address string
		works   bool
	}{
		"a token":            {&server.Options{Authorization: "secret"}, "nats://127.0.0.1", true},
		"a wrong token":      {&server.Options{Authorization: "other"}, "nats://127.0.0.1", false},
		"a password":         {&server.Options{Username: "ada", Password: "secret"}, "nats://ada@127.0.0.1", true},
		"TLS":                {&server.Options{Authorization: "secret", TLSConfig: secure}, "tls://127.0.0.1", true},
		"the server's TLS":   {&server.Options{TLSConfig: secure}, "nats://127.0.0.1", true},
		"another name":       {&server.Options{TLSConfig: secure}, "tls://localhost", false},
		"TLS is not offered": {&server.Options{}, "tls://127.0.0.1", false},
	} {
		t.Run(name, func(t *testing.T) {
			if c.options.TLSConfig != nil && runtime.GOOS != "linux" {
				t.Skip("only Linux reads SSL_CERT_FILE")
			}
			c.options.Host, c.options.Port, c.options.NoLog, c.options.NoSigs, c.options.TLSTimeout = "127.0.0.1", server.RANDOM_PORT, true, true, 60
			running, err := server.NewServer(c.options)
			if err != nil {
				t.Fatal(err)
			}
			running.Start()
			defer running.Shutdown()
			running.ReadyForConnections(time.Minute)
			_, port, _ := net.SplitHostPort(running.Addr().String())
			opened, err := connection.New("c", &flowv1.Connection{Type: connection.NATS, BaseUrl: c.address + ":" + port}, "secret")
			if err != nil {
				t.Fatal(err)
			}
			conn, err := connect(t.Context(), opened, new(net.Dialer).DialContext)
			if err == nil {
				defer conn.Close()
				err = conn.Flush()
			}
			if (err == nil) != c.works {
				t.Errorf("got %v", err)
			}
		})
	}
}
