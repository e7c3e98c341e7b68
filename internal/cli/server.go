package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const diagnosisPatience = 2 * time.Second

// speaksTLS decides whether to use TLS to --server. Unless the user says so, a key leaves the machine in no other way.
func (s *settings) speaksTLS() bool {
	if s.serverTLS == "on" || s.serverTLS == "off" {
		return s.serverTLS == "on"
	}
	host, _, _ := net.SplitHostPort(s.server)
	return s.serverCA != "" || host != "" && !pki.Loopback(host)
}

func (s *settings) clientTLS() (*tls.Config, error) {
	roots, err := pki.Roots(s.serverCA)
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2"}}, err
}

func (s *settings) dialServer() (*grpc.ClientConn, error) {
	// Without a scheme, gRPC would take the host of unix:9090 or dns:9090 for one.
	target := "dns:///" + s.server
	var options []grpc.DialOption
	if s.speaksTLS() {
		config, err := s.clientTLS()
		if err != nil {
			return nil, misuse("--server-ca: %v", err)
		}
		options = append(options, grpc.WithTransportCredentials(credentials.NewTLS(config)))
	} else if s.serverCA != "" {
		return nil, misuse("--server-ca has no use with --server-tls off; leave one out")
	}
	conn, err := rpc.Dial(target, options...)
	if err != nil {
		return nil, misuse("--server: %v", err)
	}
	return conn, nil
}

// tlsMismatch says how the server's TLS differs from what the flags expect, if it does. gRPC gives
// the cause of a failed connection only as text, so this makes a handshake of its own, and sends no key.
func (s *settings) tlsMismatch() string {
	config, err := s.clientTLS()
	if err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), diagnosisPatience)
	defer cancel()
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", s.server)
	if err == nil {
		_ = conn.Close() // Nothing was written.
	}
	refused, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	_, stranger := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case !s.speaksTLS() && (err == nil || untrusted):
		return s.server + " speaks TLS; give --server-tls on, or --server-ca FILE if its CA is a private one"
	case s.speaksTLS() && plain:
		return s.server + " does not speak TLS; start it with --tls-cert, or give --server-tls off to send the key in clear"
	case stranger:
		return "the certificate of " + s.server + " comes from an unknown CA; give that CA's certificate with --server-ca FILE"
	case untrusted:
		return fmt.Sprintf("the certificate of %s is refused: %v", s.server, refused.Err)
	}
	return ""
}
