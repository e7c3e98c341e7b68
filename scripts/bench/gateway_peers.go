package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// peerKey is LiteLLM's master key. The other peers check none.
const peerKey = "sk-bench"

// buildPeer builds one of the modules in scripts/peers.
func (l *lab) buildPeer(ctx context.Context, name string) (binary string, err error) {
	binary = filepath.Join(l.dir, name)
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, ".")
	build.Dir, build.Env, build.Stderr = filepath.Join(testenv.Root(), "scripts/peers", name), append(os.Environ(), "GOWORK=off"), os.Stderr
	return binary, build.Run()
}

func (l *lab) goGateway(ctx context.Context, module, mockURL string) (*chatServer, error) {
	binary, err := l.buildPeer(ctx, module)
	if err != nil {
		return nil, err
	}
	addr, err := testenv.FindFreeAddr(ctx)
	if err != nil {
		return nil, err
	}
	return l.startGateway(ctx, addr, "/", testenv.PeerConfig{Program: binary, Args: []string{"-addr", addr, "-mock-url", mockURL}})
}

// liteLLM starts the proxy with one worker, its default, and without its telemetry and its download of prices.
func (l *lab) liteLLM(ctx context.Context, mockURL string) (*chatServer, error) {
	addr, err := testenv.FindFreeAddr(ctx)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(addr)
	return l.startGateway(ctx, addr, "/health/liveliness", testenv.PeerConfig{
		Program: filepath.Join(testenv.Root(), ".cache/peers/litellm/bin/litellm"),
		Args:    []string{"--config", filepath.Join(testenv.Root(), "scripts/peers/litellm/config.yaml"), "--host", host, "--port", port, "--telemetry", "False"},
		Env: []string{
			"MOCK_URL=" + mockURL + "/v1", "LITELLM_MASTER_KEY=" + peerKey, "LITELLM_MODE=PRODUCTION", "LITELLM_LOG=ERROR",
			"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_LOCAL_BLOG_POSTS=True",
			"HF_HUB_OFFLINE=1", "AWS_EC2_METADATA_DISABLED=true",
		},
	})
}

func (l *lab) startGateway(ctx context.Context, addr, readyPath string, cfg testenv.PeerConfig) (*chatServer, error) {
	cfg.Dir, cfg.ReadyURL = l.folder(), "http://"+addr+readyPath
	peer, err := testenv.StartPeer(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return &chatServer{url: "http://" + addr, key: peerKey, pid: peer.PID(), stop: peer.Stop}, nil
}

// headraceGateway calls the mock through a workspace's connection, so that the address is checked as well as the key.
func (l *lab) headraceGateway(ctx context.Context, mockURL string) (*chatServer, error) {
	p, err := l.deploy(ctx, onSQLite, fmt.Sprintf("{kind: connection, name: openai, type: openai, base_url: %q}", mockURL+"/v1"))
	if err != nil {
		return nil, err
	}
	return &chatServer{url: "http://" + p.Gateway.HTTPAddr, key: p.key, pid: p.Gateway.PID(), stop: p.stop, platform: p}, nil
}
