package testenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

const clusterNodes = 3

// NATSCluster is three nats-server processes that share JetStream.
type NATSCluster struct {
	// URL lists every node's address, with commas between them.
	URL   string
	Nodes []*NATSServer
}

// ClusterOfNATS starts a cluster that lasts until the test ends. Like [NATS], it needs only Go.
func ClusterOfNATS(t testing.TB) *NATSCluster {
	t.Helper()
	ports, err := freePorts(t.Context(), 3*clusterNodes)
	require(t, err)
	c, dir := &NATSCluster{}, t.TempDir()
	var routes, urls []string
	for _, port := range ports[:clusterNodes] {
		routes = append(routes, "nats://"+net.JoinHostPort(loopback, port))
	}
	for i, route := range routes {
		name := fmt.Sprint("node-", i)
		node, err := newNATS(t.Context(), filepath.Join(dir, name), ports[clusterNodes+i], ports[2*clusterNodes+i],
			"--server_name", name, "--cluster_name", "test", "--cluster", route, "--routes", strings.Join(routes, ","))
		require(t, err)
		t.Cleanup(node.Stop)
		c.Nodes, urls = append(c.Nodes, node), append(urls, node.URL)
	}
	c.URL = strings.Join(urls, ",")
	require(t, c.Start(t.Context()))
	return c
}

// Start starts every node, and returns when they have a leader. None may be running.
func (c *NATSCluster) Start(ctx context.Context) error {
	var group errgroup.Group
	for _, node := range c.Nodes {
		group.Go(func() error { return node.process.start(ctx) })
	}
	return group.Wait()
}

// Destroy kills every node and deletes its store.
func (c *NATSCluster) Destroy() error {
	for _, node := range c.Nodes {
		node.Stop()
		if err := os.RemoveAll(node.store); err != nil {
			return fmt.Errorf("delete the NATS store: %w", err)
		}
	}
	return nil
}
