package testenv

import (
	"context"
	"net"
	"path/filepath"
	"syscall"
	"testing"
)

// PythonMCP starts a server that is built with the official Python SDK, and returns its endpoint.
func PythonMCP(t testing.TB) string {
	t.Helper()
	address := FreeAddr(t)
	server := &process{
		program: Python(t, "mcp.server.mcpserver"), dir: t.TempDir(), quit: syscall.SIGKILL, env: []string{"OTEL_SDK_DISABLED=true"},
		args: []string{filepath.Join(Root(), "internal", "testenv", "testdata", "mcp_server.py"), address},
		ready: func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err != nil {
				return err
			}
			return conn.Close()
		},
	}
	require(t, server.start(t.Context()))
	t.Cleanup(server.stop)
	return "http://" + address + "/mcp"
}
