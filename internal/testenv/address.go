package testenv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

const (
	loopback = "127.0.0.1"

	// Ports come from below the range that the system hands out by itself, so
	// that no connection takes one before its server starts or while it restarts.
	firstPort, lastPort = 10000, 32767
	spareTries          = 100
)

// FreeAddr returns a loopback address, "127.0.0.1:PORT", on which nothing listens.
func FreeAddr(t testing.TB) string {
	t.Helper()
	addr, err := FindFreeAddr(t.Context())
	require(t, err)
	return addr
}

// FindFreeAddr is [FreeAddr] for programs.
func FindFreeAddr(ctx context.Context) (string, error) {
	ports, err := freePorts(ctx, 1)
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(loopback, ports[0]), nil
}

// freePorts returns n different loopback ports on which nothing listens.
func freePorts(ctx context.Context, n int) ([]string, error) {
	var ports []string
	var lastErr error
	for range n + spareTries {
		port := strconv.Itoa(firstPort + rand.IntN(lastPort-firstPort+1))
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, port))
		if err != nil {
			lastErr = err
			continue
		}
		// Each stays open until the end, so that no port is chosen twice.
		defer func() { _ = listener.Close() }()
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("find a free port: %w", lastErr)
}
