package app

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"net"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/rpc"
)

const mTLSFlags = "--internal-tls-cert, --internal-tls-key and --internal-tls-ca"

// checkTransport refuses a process that would let secrets leave the machine in clear, or serve them to anyone.
func (c *ServerConfig) checkTransport(hosted targetSet) error {
	if (c.TLS.Cert == "") != (c.TLS.Key == "") {
		return misconfigured("--tls-cert and --tls-key go together")
	}
	if beyondLoopback(c.PprofAddr) {
		return misconfigured("--pprof-addr must be on loopback, such as 127.0.0.1:6060: the profiler asks for no key")
	}
	if files := c.InternalTLS; files != (pki.Files{}) {
		if files.Cert == "" || files.Key == "" || files.CA == "" {
			return misconfigured("%s go together", mTLSFlags)
		}
		return nil
	}
	if beyondLoopback(c.InternalAddr) && !hosted.gatewayOnly() {
		return misconfigured("--internal-addr beyond loopback needs %s; 'headrace certs DIR' makes them", mTLSFlags)
	}
	if beyondLoopback(c.Sandbox.Addr) && hosted.has(sandboxTarget) {
		return misconfigured("--sandbox-advertise-addr beyond loopback needs %s", mTLSFlags)
	}
	for _, peer := range Peers(c) {
		addrs, _ := rpc.SplitAddrs(*peer.Addr) // checkCluster refuses a bad list that would be used.
		if slices.ContainsFunc(addrs, beyondLoopback) && !hosted.has(peer.Target) {
			return misconfigured("--%s beyond loopback needs %s; 'headrace certs DIR' makes them", peer.Flag, mTLSFlags)
		}
	}
	if c.ClusterSecret == "" && (hosted.split() || c.InternalAddr != "") {
		return misconfigured("calls between processes need --cluster-secret, the same in each, on loopback, or else %s", mTLSFlags)
	}
	if strings.ContainsFunc(c.ClusterSecret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return misconfigured("--cluster-secret must be ASCII, without spaces or line breaks")
	}
	return nil
}

// beyondLoopback is false for what is no address, which is refused where it is used.
func beyondLoopback(addr string) bool {
	host, _, err := net.SplitHostPort(addr)
	return err == nil && !pki.Loopback(host)
}

// loadCertificates comes before anything is opened, so that bad files are refused at once.
func (s *server) loadCertificates() (err error) {
	if s.cfg.TLS.Cert != "" {
		if s.publicCerts, err = pki.Watch(s.cfg.TLS, pki.Unexpired, s.log); err != nil {
			return misconfigured("--tls-cert and --tls-key: %v", err)
		}
	} else if beyondLoopback(s.cfg.HTTPAddr) && s.hosted.has(gatewayTarget) || beyondLoopback(s.cfg.GRPCAddr) {
		s.log.Warn("a public listener is beyond loopback without --tls-cert; API keys reach it in clear unless a proxy ends TLS")
	}
	if s.cfg.InternalTLS.Cert != "" {
		var services []string
		for _, t := range s.hosted {
			services = append(services, t.name)
		}
		if s.certs, err = pki.Watch(s.cfg.InternalTLS, pki.ActsAs(services...), s.log); err != nil {
			return misconfigured("%s: %v", mTLSFlags, err)
		}
	}
	return nil
}

// publicTLS is nil without --tls-cert.
func (s *server) publicTLS() *tls.Config {
	if s.publicCerts == nil {
		return nil
	}
	return s.publicCerts.Public()
}

// internalTLS is nil without --internal-tls-cert.
func (s *server) internalTLS() *tls.Config {
	if s.certs == nil {
		return nil
	}
	return s.certs.Internal()
}

func speaking(config *tls.Config) []grpc.ServerOption {
	if config == nil {
		return nil
	}
	return []grpc.ServerOption{grpc.Creds(credentials.NewTLS(config))}
}

// wireSecret is what other processes are told of the cluster secret: under mTLS, nothing.
func (p *process) wireSecret() string {
	if p.certs != nil {
		return ""
	}
	return p.cfg.ClusterSecret
}

// sessionKey signs the ids of sandbox sessions. Without the flag, it comes from what the replicas share already.
func (p *process) sessionKey() (string, error) {
	if p.cfg.SandboxSessionKey != "" || p.certs == nil {
		return cmp.Or(p.cfg.SandboxSessionKey, p.cfg.ClusterSecret), nil
	}
	private, err := x509.MarshalPKCS8PrivateKey(p.certs.Current().Pair.PrivateKey)
	mac := hmac.New(sha256.New, private)
	mac.Write([]byte("sandbox sessions"))
	return string(mac.Sum(nil)), err
}
