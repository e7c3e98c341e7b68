package connection

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
)

var (
	// databaseSchemes holds, by type of connection, the scheme for each that may be written.
	databaseSchemes = map[string]map[string]string{
		"postgres": {"postgres": "postgres", "postgresql": "postgres"},
		"mysql":    {"mysql": "mysql", "mariadb": "mysql"},
		"redis":    {"redis": "redis", "valkey": "redis", "rediss": "rediss", "valkeys": "rediss"},
	}
	// postgresOptions holds the options that are allowed, with their values; nil allows any. None names a file or another host.
	postgresOptions = map[string][]string{
		"sslmode":          {"disable", "prefer", "require", "verify-ca", "verify-full"},
		"channel_binding":  {"disable", "prefer", "require"},
		"application_name": nil,
		"search_path":      nil,
	}
	redisDatabase = regexp.MustCompile(`^/?[0-9]{0,5}$`)
)

// databaseURL reads a database's URI. It drops the driver that SQLAlchemy writes after the scheme, as in postgresql+psycopg2://.
func databaseURL(kind, address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err == nil {
		scheme, _, _ := strings.Cut(base.Scheme, "+")
		base.Scheme = databaseSchemes[kind][scheme]
	}
	if err != nil || base.Scheme == "" {
		return nil, fmt.Errorf("base_url must be a URL that starts with %s://", kind)
	}
	options, err := url.ParseQuery(base.RawQuery)
	_, hasPassword := base.User.Password()
	switch {
	case hasPassword || options.Has("password"):
		return nil, errors.New("base_url must not hold a password; use secret_env")
	case strings.ContainsAny(base.Host, ",/"):
		return nil, errors.New("base_url must name one host")
	case kind == "redis" && (base.RawQuery != "" || !redisDatabase.MatchString(base.Path)):
		return nil, errors.New("only a database's number may follow the host of base_url, as in redis://HOST:6379/0")
	case kind == "redis":
		return base, nil
	case base.User.Username() == "":
		return nil, fmt.Errorf("base_url needs a user, as in %s://USER@HOST:%s/DATABASE", kind, defaultPort(kind))
	case err != nil || strings.Contains(base.String(), "%00"):
		return nil, errors.New("base_url holds a character that cannot be sent")
	}
	if options.Has("ssl") { // As asyncpg and JDBC spell it.
		options.Set("sslmode", strings.NewReplacer("true", "require", "false", "disable").Replace(options.Get("ssl")))
		options.Del("ssl")
	}
	allowed := postgresOptions
	if kind == "mysql" {
		allowed = map[string][]string{"sslmode": postgresOptions["sslmode"]}
		respellMySQL(options)
	}
	for name := range options {
		if values, known := allowed[name]; !known {
			return nil, fmt.Errorf("base_url cannot have the option %s; it may have %s", fault.Quote(name), strings.Join(slices.Sorted(maps.Keys(allowed)), ", "))
		} else if values != nil && !slices.Contains(values, options.Get(name)) {
			return nil, fmt.Errorf("%s must be one of %s", name, strings.Join(values, ", "))
		}
	}
	base.RawQuery = options.Encode()
	return base, nil
}

// respellMySQL turns MySQL's ssl-mode into sslmode, and drops the charset: the server converts any to utf8mb4.
func respellMySQL(options url.Values) {
	modes := strings.NewReplacer("disabled", "disable", "preferred", "prefer", "required", "require", "verify_ca", "verify-ca", "verify_identity", "verify-full")
	for _, name := range []string{"ssl-mode", "ssl_mode"} {
		if options.Has(name) {
			options.Set("sslmode", modes.Replace(strings.ToLower(options.Get(name))))
			options.Del(name)
		}
	}
	options.Del("charset")
}

// HostPort returns the host and the port that the connection's secret is bound to.
func (c *Connection) HostPort() string {
	_, address, _ := strings.Cut(c.origin, "://")
	return address
}
