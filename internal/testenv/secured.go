package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/headrace-dev/headrace/internal/pki"
)

// SecuredNATS starts a NATS server that speaks only TLS, with this pair, and admits only
// the users of one account. It returns the server's URL and the credentials file of such a user.
func SecuredNATS(t testing.TB, pair pki.Files) (url, creds string) {
	t.Helper()
	signed := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		require(t, err)
		return token
	}
	create := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		key, err := nkeys.CreatePair(kind)
		require(t, err)
		id, err := key.PublicKey()
		require(t, err)
		return key, id
	}
	operator, operatorID := create(nkeys.PrefixByteOperator)
	_, systemID := create(nkeys.PrefixByteAccount)
	account, accountID := create(nkeys.PrefixByteAccount)
	user, userID := create(nkeys.PrefixByteUser)
	withJetStream := jwt.NewAccountClaims(accountID)
	withJetStream.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}

	dir := t.TempDir()
	config, creds := filepath.Join(dir, "nats.conf"), filepath.Join(dir, "user.creds")
	require(t, os.WriteFile(config, fmt.Appendf(nil,
		"tls {cert_file: %q, key_file: %q}\noperator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload {%s: %q, %s: %q}\n",
		pair.Cert, pair.Key, signed(jwt.NewOperatorClaims(operatorID), operator), systemID,
		systemID, signed(jwt.NewAccountClaims(systemID), operator), accountID, signed(withJetStream, operator),
	), 0o600))
	seed, err := user.Seed()
	require(t, err)
	text, err := jwt.FormatUserConfig(signed(jwt.NewUserClaims(userID), account), seed)
	require(t, err)
	require(t, os.WriteFile(creds, text, 0o600))

	ports, err := freePorts(t.Context(), 2)
	require(t, err)
	server, err := newNATS(t.Context(), dir, ports[0], ports[1], "--config", config)
	require(t, err)
	require(t, server.process.start(t.Context()))
	t.Cleanup(server.Stop)
	return server.URL, creds
}

// SecuredPostgres starts a PostgreSQL server that admits the user headrace only over TLS, with this
// password and a certificate from the pair's CA. It returns the URL of that user's database, without parameters.
func SecuredPostgres(t testing.TB, pair pki.Files, password string) string {
	t.Helper()
	s := Postgres(t)
	put := func(name string, text []byte) {
		path := filepath.Join(s.process.dir, "data", name)
		require(t, os.WriteFile(path, text, 0o600))
		if owner := s.process.user; owner != nil {
			require(t, os.Chown(path, int(owner.Uid), int(owner.Gid)))
		}
	}
	for name, from := range map[string]string{"server.crt": pair.Cert, "server.key": pair.Key, "ca.crt": pair.CA} {
		text, err := os.ReadFile(from)
		require(t, err)
		put(name, text)
	}
	put("pg_hba.conf", []byte("host all postgres 127.0.0.1/32 trust\nhostssl all headrace 127.0.0.1/32 scram-sha-256 clientcert=verify-ca\n"))
	require(t, s.exec(t.Context(), "CREATE USER headrace PASSWORD '"+strings.ReplaceAll(password, "'", "''")+"'"))
	require(t, s.exec(t.Context(), "CREATE DATABASE headrace OWNER headrace"))
	s.process.args = append(s.process.args, "-c", "ssl=on", "-c", "ssl_ca_file=ca.crt")
	require(t, s.Restart())
	return "postgres://headrace@" + s.addr + "/headrace"
}
