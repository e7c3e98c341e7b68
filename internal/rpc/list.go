package rpc

import (
	"fmt"
	"net"
	"strings"

	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
)

// SplitAddrs returns the addresses in HOST:PORT, or in several of those with commas between them.
func SplitAddrs(list string) ([]string, error) {
	addrs := strings.Split(list, ",")
	for i, addr := range addrs {
		addrs[i] = strings.TrimSpace(addr)
		if _, _, err := net.SplitHostPort(addrs[i]); err != nil || strings.Contains(addr, "/") {
			return nil, fmt.Errorf("%q is not HOST:PORT", addr)
		}
	}
	return addrs, nil
}

// Listed resolves any "replicas:" target to addrs, for replicas that share no name. Each address is one replica.
func Listed(addrs []string) resolver.Builder {
	var state resolver.State
	for _, addr := range addrs {
		state.Endpoints = append(state.Endpoints, resolver.Endpoint{Addresses: []resolver.Address{{Addr: addr}}})
	}
	fixed := manual.NewBuilderWithScheme(poller{}.Scheme())
	fixed.InitialState(state)
	return fixed
}
