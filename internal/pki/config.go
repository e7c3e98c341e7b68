package pki

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DNSName is the subject alternative name with which a certificate may act as a service.
func DNSName(service string) string { return service + ".headrace.internal" }

// Names reports whether cert may act as service. A wildcard names no service.
func Names(cert *x509.Certificate, service string) bool {
	return slices.Contains(cert.DNSNames, DNSName(service))
}

// PublicHost reports whether host is fit for a public listener's certificate, which must name no service.
func PublicHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	return regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*$`).MatchString(host) && !strings.HasSuffix(strings.ToLower(host), DNSName(""))
}

// Loopback reports whether traffic to or from host stays on this machine. Of names, only localhost counts: others can change.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Unexpired is the check of a public listener's files.
func Unexpired(m *Material) error {
	if end := m.Pair.Leaf.NotAfter; time.Now().After(end) {
		return fmt.Errorf("the certificate expired on %s", end.UTC().Format(time.RFC3339))
	}
	return nil
}

// ActsAs returns the check that peers with the same authorities would take the certificate for each of services.
func ActsAs(services ...string) func(*Material) error {
	return func(m *Material) error {
		for _, service := range services {
			if !Names(m.Pair.Leaf, service) {
				return fmt.Errorf("the certificate lacks the DNS name %s; it has %q", DNSName(service), m.Pair.Leaf.DNSNames)
			}
		}
		intermediates := x509.NewCertPool()
		for _, der := range m.Pair.Certificate[1:] {
			cert, err := x509.ParseCertificate(der)
			if err != nil {
				return err
			}
			intermediates.AddCert(cert)
		}
		for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
			if _, err := m.Pair.Leaf.Verify(x509.VerifyOptions{Roots: m.Roots, Intermediates: intermediates, KeyUsages: []x509.ExtKeyUsage{usage}}); err != nil {
				return fmt.Errorf("the certificate must be valid now, come from the given CA, and allow both server and client authentication: %w", err)
			}
		}
		return nil
	}
}

// Public returns the settings of a listener that asks for no certificate.
func (s *Source) Public() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &s.Current().Pair, nil },
	}
}

// Internal returns the settings of a listener that admits only certificates from the authorities.
func (s *Source) Internal() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		m := s.Current()
		return &tls.Config{
			MinVersion:   tls.VersionTLS13,
			Certificates: []tls.Certificate{m.Pair},
			ClientAuth:   tls.RequireAndVerifyClientCert,
			ClientCAs:    m.Roots,
			// A resumed session could outlast the authority that it began under.
			SessionTicketsDisabled: true,
		}, nil
	}}
}

// Calling returns the settings of one handshake with service, at whatever address.
func (s *Source) Calling(service string) *tls.Config {
	m := s.Current()
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{m.Pair},
		RootCAs:      m.Roots,
		ServerName:   DNSName(service),
		VerifyConnection: func(state tls.ConnectionState) error {
			if !Names(state.PeerCertificates[0], service) {
				return fmt.Errorf("the certificate lacks the DNS name %s; a wildcard does not count", DNSName(service))
			}
			return nil
		},
	}
}
