// Package pki reads, watches and issues the certificates of TLS and mTLS.
package pki

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
)

// Files names PEM files.
type Files struct {
	Cert, Key string
	// CA holds the authorities that peers' certificates must come from. It is empty on a public listener.
	CA string
}

// Material is what the files held at one moment.
type Material struct {
	Pair tls.Certificate
	// Roots is nil without [Files.CA].
	Roots *x509.CertPool
}

// Source follows files on disk. It reads them at each handshake, which costs little beside
// the handshake and notices every way of replacing them, Kubernetes' swapped links among them.
type Source struct {
	files Files
	check func(*Material) error
	log   *slog.Logger

	mu       sync.Mutex
	texts    [][]byte
	current  *Material
	reported string
}

// Watch reads files, and fails unless they are usable and pass check.
func Watch(files Files, check func(*Material) error, log *slog.Logger) (*Source, error) {
	s := &Source{files: files, check: check, log: log}
	return s, s.refresh()
}

// Current returns what the files hold. While they are unusable, as halfway through a renewal, it returns what they held last.
func (s *Source) Current() *Material {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.current
	switch err := s.refresh(); {
	case err == nil:
		s.reported = ""
	case err.Error() != s.reported:
		s.reported = err.Error()
		s.log.Warn("the TLS files are not usable; the earlier ones stay in use", "file", s.files.Cert, "error", err)
	}
	if s.current != before {
		s.log.Info("loaded new TLS files", "file", s.files.Cert, "expires", s.current.Pair.Leaf.NotAfter)
	}
	return s.current
}

func (s *Source) refresh() (err error) {
	texts := make([][]byte, 3)
	for i, path := range []string{s.files.Cert, s.files.Key, s.files.CA} {
		if path == "" {
			continue
		}
		if texts[i], err = readPEM(path); err != nil {
			return err
		}
	}
	if slices.EqualFunc(texts, s.texts, bytes.Equal) {
		return nil
	}
	next := &Material{}
	if next.Pair, err = tls.X509KeyPair(texts[0], texts[1]); err != nil {
		return fmt.Errorf("%s and %s are not a certificate and its unencrypted key in PEM: %w", s.files.Cert, s.files.Key, err)
	}
	if s.files.CA != "" {
		if next.Roots, err = parseRoots(s.files.CA, texts[2]); err != nil {
			return err
		}
	}
	if err := s.check(next); err != nil {
		return fmt.Errorf("%s: %w", s.files.Cert, err)
	}
	s.texts, s.current = texts, next
	return nil
}

// Roots reads the certificates of authorities. For an empty path it returns nil, which stands for the system's.
func Roots(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil //nolint:nilnil // crypto/tls takes nil for the system's roots.
	}
	text, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	return parseRoots(path, text)
}

func parseRoots(path string, text []byte) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate in PEM", path)
	}
	return roots, nil
}

func readPEM(path string) ([]byte, error) {
	if strings.Contains(path, "-----BEGIN") {
		// The error of opening it would quote a private key.
		return nil, errors.New("give the path of a file, not its contents")
	}
	text, err := os.ReadFile(path)
	return bytes.TrimPrefix(text, []byte("\ufeff")), err
}
