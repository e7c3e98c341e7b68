package egress

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const anyPort = 0

// rule is one entry of --egress-allow. It has either a name or a range.
type rule struct {
	name      string
	addresses netip.Prefix
	port      uint16
}

type allowList []rule

func parseAllowList(entries []string) (allowList, error) {
	list := make(allowList, len(entries))
	for i, entry := range entries {
		var ok bool
		if list[i], ok = parseRule(strings.TrimSpace(entry)); !ok {
			return nil, fmt.Errorf("--egress-allow: %q is not a host, host:port, IP address or CIDR range", entry)
		}
	}
	return list, nil
}

func parseRule(entry string) (rule, bool) {
	if addresses, err := netip.ParsePrefix(entry); err == nil {
		// IPv4 addresses are compared in their own form, however they were written.
		if addresses = addresses.Masked(); addresses.Addr().Is4In6() {
			addresses = netip.PrefixFrom(addresses.Addr().Unmap(), addresses.Bits()-96)
		}
		return rule{addresses: addresses}, true
	}
	host, port := entry, uint64(anyPort)
	if name, digits, err := net.SplitHostPort(entry); err == nil {
		if port, err = strconv.ParseUint(digits, 10, 16); err != nil || port == anyPort {
			return rule{}, false
		}
		host = name
	} else if strings.HasPrefix(entry, "[") && strings.HasSuffix(entry, "]") {
		host = entry[1 : len(entry)-1]
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		ip = ip.Unmap()
		return rule{addresses: netip.PrefixFrom(ip, ip.BitLen()), port: uint16(port)}, true
	}
	name := normalName(host)
	return rule{name: name, port: uint16(port)}, validName(name)
}

func normalName(host string) string {
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// validName refuses a name without a letter, which is a mistyped address.
func validName(name string) bool {
	const digits = "0123456789"
	return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-_."+digits) == "" &&
		strings.Trim(name, "."+digits) != "" &&
		!slices.Contains(strings.Split(name, "."), "")
}

// hasName reports whether the host of a host:port is allowed by name.
func (l allowList) hasName(address string) bool {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return false
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	name := normalName(host)
	return err == nil && name != "" && slices.ContainsFunc(l, func(r rule) bool { return r.name == name && r.covers(uint16(port)) })
}

func (l allowList) hasAddress(ip netip.Addr, port uint16) bool {
	return slices.ContainsFunc(l, func(r rule) bool { return r.addresses.Contains(ip) && r.covers(port) })
}

func (r rule) covers(port uint16) bool {
	return r.port == anyPort || r.port == port
}
