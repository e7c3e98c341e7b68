package testenv

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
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

// freePorts returns n loopback ports on which nothing listens. No call returns them again, in any process, while this one lives.
func freePorts(ctx context.Context, n int) ([]string, error) {
	var ports []string
	var lastErr error
	for range n + spareTries {
		port := strconv.Itoa(firstPort + rand.IntN(lastPort-firstPort+1))
		if lastErr = reserve(ctx, net.JoinHostPort(loopback, port)); lastErr != nil {
			continue
		}
		if ports = append(ports, port); len(ports) == n {
			return ports, nil
		}
	}
	return nil, fmt.Errorf("find a free port: %w", lastErr)
}

// reservations keeps the sockets of reserve from being collected.
var reservations sync.Map

// reserve claims a TCP port by holding the UDP port of the same number. That leaves the TCP port to its
// server, covers the time before that server starts and between its restarts, and ends with the process.
func reserve(ctx context.Context, addr string) error {
	var sockets net.ListenConfig
	claim, err := sockets.ListenPacket(ctx, "udp", addr)
	if err != nil {
		return err
	}
	listener, err := sockets.Listen(ctx, "tcp", addr)
	if err != nil {
		return errors.Join(err, claim.Close())
	}
	reservations.Store(addr, claim)
	return listener.Close()
}
