package app

import (
	"bytes"
	"crypto/x509"
	"os"
	"strings"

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
