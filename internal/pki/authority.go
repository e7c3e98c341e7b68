package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

const (
	authorityLife = 10 * 365 * 24 * time.Hour
	// backdating allows for clocks that are behind.
	backdating = time.Hour
)

// Authority issues certificates into a folder, where it lives as ca.crt and ca.key.
type Authority struct {
	// Files.Cert is its certificate.
	Files Files

	dir  string
	pair tls.Certificate
}

// OpenAuthority returns the authority in dir, which it makes if there is none.
func OpenAuthority(dir string) (_ *Authority, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	a := &Authority{dir: dir}
	a.Files = a.filesOf("ca")
	if missing(a.Files.Cert) && missing(a.Files.Key) {
		err := a.write(a.Files, &x509.Certificate{
			Subject:  pkix.Name{CommonName: "Headrace CA " + rand.Text()[:8]},
			NotAfter: time.Now().Add(authorityLife),
			KeyUsage: x509.KeyUsageCertSign,
			IsCA:     true, BasicConstraintsValid: true, MaxPathLenZero: true,
		})
		if err != nil {
			return nil, err
		}
	}
	if a.pair, err = tls.LoadX509KeyPair(a.Files.Cert, a.Files.Key); err != nil {
		return nil, fmt.Errorf("the CA in %s needs both ca.crt and its ca.key: %w", dir, err)
	}
	if !a.pair.Leaf.IsCA {
		return nil, fmt.Errorf("%s is not the certificate of a CA", a.Files.Cert)
	}
	return a, nil
}

// Issue writes name.crt and name.key for these DNS names and IP addresses, in place of any earlier pair.
func (a *Authority) Issue(name string, life time.Duration, hosts ...string) (Files, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		NotAfter:    time.Now().Add(life),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if end := a.pair.Leaf.NotAfter; template.NotAfter.After(end) {
		return Files{}, fmt.Errorf("the certificate would outlast its CA, which expires on %s", end.Format(time.DateOnly))
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	files := a.filesOf(name)
	return files, a.write(files, template)
}

func (a *Authority) filesOf(name string) Files {
	return Files{Cert: filepath.Join(a.dir, name+".crt"), Key: filepath.Join(a.dir, name+".key"), CA: filepath.Join(a.dir, "ca.crt")}
}

func (a *Authority) write(files Files, template *x509.Certificate) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	parent, signer := a.pair.Leaf, a.pair.PrivateKey
	if template.IsCA {
		parent, signer = template, key
	}
	template.NotBefore = time.Now().Add(-backdating)
	cert, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := replace(files.Key, 0o600, &pem.Block{Type: "PRIVATE KEY", Bytes: private}); err != nil {
		return err
	}
	return replace(files.Cert, 0o644, &pem.Block{Type: "CERTIFICATE", Bytes: cert})
}

// replace never shows a reader half a file.
func replace(path string, mode fs.FileMode, block *pem.Block) error {
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if err := os.WriteFile(draft, pem.EncodeToMemory(block), mode); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
