package cli

import (
	"github.com/spf13/pflag"

	"github.com/headrace-dev/headrace/internal/app"
)

// declareSecurityFlags adds the flags of serve that say how callers are recognised and traffic is protected.
func declareSecurityFlags(flags *pflag.FlagSet, cfg *app.ServerConfig) {
	flags.StringVar(&cfg.TLS.Cert, "tls-cert", "", "the PEM `FILE` of the certificate for --http-addr and --grpc-addr; no TLS if omitted")
	flags.StringVar(&cfg.TLS.Key, "tls-key", "", "the PEM `FILE` of its key")
	flags.StringVar(&cfg.InternalTLS.Cert, "internal-tls-cert", "", "the PEM `FILE` of the certificate for calls between services, with the DNS name TARGET.headrace.internal for each target")
	flags.StringVar(&cfg.InternalTLS.Key, "internal-tls-key", "", "the PEM `FILE` of its key")
	flags.StringVar(&cfg.InternalTLS.CA, "internal-tls-ca", "", "the PEM `FILE` of the CAs that issue the services' certificates")
	flags.StringVar(&cfg.ClusterSecret, "cluster-secret", "", "the `SECRET` that split services on loopback share, in place of certificates")
	flags.StringVar(&cfg.SandboxSessionKey, "sandbox-session-key", "", "the `SECRET` with which all sandbox replicas sign session ids; derived from --internal-tls-key or --cluster-secret if omitted")

	o := &cfg.OIDC
	flags.StringVar(&o.Issuer, "oidc-issuer", "", "the https:// `URL` of an OpenID Connect issuer whose tokens flow-registry takes beside API keys")
	flags.StringVar(&o.Audience, "oidc-audience", "", "the `AUDIENCE` that a token must name")
	flags.StringVar(&o.CA, "oidc-ca", "", "the PEM `FILE` of the issuer's CA; the system's if omitted")
	flags.StringVar(&o.NameClaim, "oidc-name-claim", "sub", "the `CLAIM` that names the caller, after oidc:")
	flags.StringVar(&o.GroupsClaim, "oidc-groups-claim", "groups", "the `CLAIM` that lists the caller's groups")
	flags.StringSliceVar(&o.Groups, "oidc-groups", nil, "the `GRANTS` of groups, as GROUP=WORKSPACE/ROLE with commas between; the first that fits counts")
	flags.StringVar(&o.WorkspaceClaim, "oidc-workspace-claim", "", "the `CLAIM` that names the caller's workspace; none is read if omitted")
	flags.StringVar(&o.RoleClaim, "oidc-role-claim", "", "the `CLAIM` that names the caller's role in that workspace; none is read if omitted")
}
