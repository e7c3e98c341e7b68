// Package egress is how Headrace reaches outside services: one dialer for the
// addresses that flows, models and API users supply, and one cap on replies.
package egress

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"syscall"

	"code.dny.dev/ssrf"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/fault"
)

// ReasonDenied is the reason of a refusal to dial.
const ReasonDenied = "EGRESS_DENIED"

// Guard dials public addresses, and those that the operator allows.
type Guard struct {
	allowed   allowList
	public    *ssrf.Guardian
	dialer    net.Dialer
	transport *http.Transport
}

// New returns a guard that also allows each host, host:port, IP address and CIDR range in allow.
// A host name is allowed whatever it resolves to.
func New(allow []string) (*Guard, error) {
	allowed, err := parseAllowList(allow)
	if err != nil {
		return nil, err
	}
	g := &Guard{allowed: allowed, public: ssrf.New(), dialer: newDialer()}
	g.transport = newTransport(g.DialContext)
	return g, nil
}

// Transport returns the one transport that dials through the guard. Callers must not change it.
// It uses no proxy, which would hide the target from the guard.
func (g *Guard) Transport() *http.Transport { return g.transport }

// DialContext connects over TCP. It checks each address after resolving and just before
// connecting, so neither a DNS answer nor a redirect can get round it. A refusal is a
// fault with the reason EGRESS_DENIED.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if network != "tcp" && network != "tcp4" && network != "tcp6" {
		return nil, fault.New(codes.PermissionDenied, ReasonDenied, "%s is not a TCP address, and --egress-allow admits no others", fault.Quote(address))
	}
	dialer := g.dialer
	if !g.allowed.hasName(address) {
		dialer.Control = func(_, dialled string, _ syscall.RawConn) error {
			if target, err := netip.ParseAddrPort(dialled); err == nil && g.permits(target) {
				return nil
			}
			return denied(address, dialled)
		}
	}
	return dialer.DialContext(ctx, network, address)
}

func (g *Guard) permits(target netip.AddrPort) bool {
	ip := target.Addr().Unmap().WithZone("")
	if ssrf.IPv6NAT64Prefix.Contains(ip) {
		// A NAT64 gateway forwards to the IPv4 address in the last four bytes.
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return g.allowed.hasAddress(ip, target.Port()) || g.public.SafeAddr(ip) == nil
}

func denied(asked, dialled string) error {
	asked = fault.Clip(asked, 300)
	subject := asked
	if dialled != asked {
		subject += " (" + dialled + ")"
	}
	return fault.New(codes.PermissionDenied, ReasonDenied, "%s is not a public address; to allow it, start Headrace with --egress-allow %s", subject, asked)
}
