package app

import (
	"bytes"
	"crypto/x509"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/headrace-dev/headrace/internal/pki"
)

// natsOptions checks the files now, since a connection that keeps trying would hide their faults. Each attempt reads them again.
func natsOptions(cfg *Config) (options []nats.Option, err error) {
	if cfg.NATSCA != "" {
		if _, err := pki.Roots(cfg.NATSCA); err != nil {
			return nil, misconfigured("--nats-ca: %v", err)
		}
		options = append(options, nats.ClientTLSConfig(nil, func() (*x509.CertPool, error) { return pki.Roots(cfg.NATSCA) }))
	}
	if cfg.NATSCreds != "" {
		if strings.Contains(cfg.NATSCreds, "-----BEGIN") {
			return nil, misconfigured("--nats-creds takes the path of a file, not its contents")
		}
		text, err := os.ReadFile(cfg.NATSCreds)
		if err != nil {
			return nil, misconfigured("--nats-creds: %v", err)
		}
		if !bytes.Contains(text, []byte("NATS USER JWT")) || !bytes.Contains(text, []byte("USER NKEY SEED")) {
			return nil, misconfigured("--nats-creds: %s lacks a user's JWT or seed; 'nsc generate creds' writes such a file", cfg.NATSCreds)
		}
		options = append(options, nats.UserCredentials(cfg.NATSCreds))
	}
	return options, nil
}

// reportRefusals logs, once a minute, why NATS cannot be joined. A wrong CA or user would otherwise look like an outage.
func reportRefusals(log *slog.Logger) nats.Option {
	var last time.Time // The client makes one callback at a time.
	return nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
		if time.Since(last) >= time.Minute {
			last = time.Now()
			log.Warn("the connection to NATS failed", "error", err)
		}
	})
}
