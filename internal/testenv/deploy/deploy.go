// Package deploy builds the headrace binary and runs deployments of it on
// loopback, for end-to-end tests and benchmarks. Each process can be killed,
// frozen, drained and started again.
package deploy

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// Config describes a deployment. With only Binary and Dir it is the embedded one.
type Config struct {
	// Binary is what [Build] returned.
	Binary string
	// Dir gets the logs and the data folder, "data". It is made if it is missing.
	Dir string
	// DatabaseURL and NATSURL name servers that the deployment has to itself.
	DatabaseURL, NATSURL string
	// Split gives each service a process of its own, with mTLS between them. It needs both URLs.
	Split bool
	// Replicas is the number of executors; 1 if zero.
	Replicas int
	// Balanced, with Split, gives every target that many processes, and leaves [Deployment.Replicas] empty.
	Balanced bool
	// Flags go to every process, such as "--lease=2s".
	Flags []string
	// Env is every process's NAME=value pairs. Nothing is inherited.
	Env []string
	// Pprof gives every process a profiler.
	Pprof bool
	// Metrics gives every process a listener for metrics.
	Metrics bool
	// User, if set, runs every process and gets Dir. It must be able to reach Dir and Binary.
	User *syscall.Credential
}

// Deployment is a running platform.
type Deployment struct {
	// AdminKey is the admin key of the workspace "default".
	AdminKey string
	// Replicas has an entry for each executor.
	Replicas []*Replica
	// Processes lists every process, after those that it calls.
	Processes []*Process

	cfg Config
}

// Start returns when the deployment accepts calls. ctx bounds the wait, not the deployment's life.
func Start(ctx context.Context, cfg Config) (_ *Deployment, err error) {
	if cfg.Dir, err = filepath.Abs(cfg.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(cfg.Dir, 0o750); err != nil {
		return nil, err
	}
	if cfg.User != nil {
		if err := os.Chown(cfg.Dir, int(cfg.User.Uid), int(cfg.User.Gid)); err != nil {
			return nil, err
		}
	}
	d := &Deployment{AdminKey: rand.Text(), cfg: cfg}
	d.cfg.Env = slices.Concat(d.environment(), cfg.Env)
	if err := d.start(ctx); err != nil {
		d.Stop()
		return nil, err
	}
	return d, nil
}

// Stop kills every process, and leaves the folder. It may be called more than once.
func (d *Deployment) Stop() {
	for _, replica := range d.Replicas {
		_ = replica.conn.Close() // It fails only if it is closed already.
	}
	for _, p := range slices.Backward(d.Processes) {
		p.Kill()
	}
}

// environment is the settings that all processes share.
func (d *Deployment) environment() []string {
	env := []string{
		"HOME=" + d.cfg.Dir,
		"HEADRACE_DATA_DIR=" + filepath.Join(d.cfg.Dir, "data"),
		"HEADRACE_ADMIN_KEY=" + d.AdminKey,
		"HEADRACE_DATABASE_URL=" + d.cfg.DatabaseURL,
		"HEADRACE_NATS_URL=" + d.cfg.NATSURL,
		"AWS_EC2_METADATA_DISABLED=true",
	}
	if d.cfg.DatabaseURL != "" {
		key := make([]byte, 32)
		_, _ = rand.Read(key) // It never fails.
		env = append(env, "HEADRACE_ENCRYPTION_KEY="+hex.EncodeToString(key), "HEADRACE_SANDBOX_SESSION_KEY="+rand.Text())
	}
	return append(env, testenv.SandboxEnv()...)
}

func (d *Deployment) start(ctx context.Context) error {
	if d.cfg.Balanced {
		return d.startBalanced(ctx)
	}
	var peers []string
	if d.cfg.Split {
		registry, err := d.serve(ctx, "flow-registry", "flow-registry")
		if err != nil {
			return err
		}
		peers = append(peers, "--registry-addr="+registry.internalAddr)
		models, err := d.serve(ctx, "model-gateway", "model-gateway", peers...)
		if err != nil {
			return err
		}
		peers = append(peers, "--model-gateway-addr="+models.internalAddr)
		retrieval, err := d.serve(ctx, "retrieval", "retrieval", peers...)
		if err != nil {
			return err
		}
		peers = append(peers, "--retrieval-addr="+retrieval.internalAddr)
		guardrail, err := d.serve(ctx, "guardrail", "guardrail", peers...)
		if err != nil {
			return err
		}
		peers = append(peers, "--guardrail-addr="+guardrail.internalAddr)
		sandbox, err := d.serve(ctx, "code-sandbox", "code-sandbox", peers...)
		if err != nil {
			return err
		}
		peers = append(peers, "--sandbox-addr="+sandbox.internalAddr)
	}
	for i := range max(d.cfg.Replicas, 1) {
		if err := d.addReplica(ctx, i, peers); err != nil {
			return err
		}
	}
	return nil
}

// addReplica gives a split executor a gateway of its own, so that a caller can choose which executor answers.
func (d *Deployment) addReplica(ctx context.Context, i int, peers []string) (err error) {
	r := &Replica{adminKey: d.AdminKey}
	if d.cfg.Split {
		if r.Executor, err = d.serve(ctx, fmt.Sprint("executor-", i), "executor", peers...); err != nil {
			return err
		}
		peers = append(slices.Clip(peers), "--executor-addr="+r.Executor.internalAddr)
		r.Gateway, err = d.serve(ctx, fmt.Sprint("gateway-", i), "gateway", peers...)
	} else {
		r.Executor, err = d.serve(ctx, fmt.Sprint("server-", i), "all")
		r.Gateway = r.Executor
	}
	if err != nil {
		return err
	}
	if r.conn, err = dial(r.Gateway.GRPCAddr); err != nil {
		return err
	}
	d.Replicas = append(d.Replicas, r)
	return r.awaitCalls(ctx)
}

func (d *Deployment) serve(ctx context.Context, name, target string, peers ...string) (*Process, error) {
	p := &Process{Name: name, binary: d.cfg.Binary, dir: d.cfg.Dir, env: d.cfg.Env, user: d.cfg.User}
	if target == "code-sandbox" {
		p.env = slices.Concat(p.env, []string{"HEADRACE_DATABASE_URL=", "HEADRACE_NATS_URL=", "HEADRACE_ENCRYPTION_KEY="})
	}
	p.args = slices.Concat([]string{"serve", "--target=" + target}, peers, d.cfg.Flags)
	listeners := map[string]*string{"--http-addr": &p.HTTPAddr, "--grpc-addr": &p.GRPCAddr}
	if d.cfg.Split {
		listeners["--internal-addr"] = &p.internalAddr
		flags, err := d.certify(name, target)
		if err != nil {
			return nil, err
		}
		p.args = append(p.args, flags...)
	}
	if d.cfg.Metrics {
		listeners["--metrics-addr"] = &p.MetricsAddr
	}
	if d.cfg.Pprof {
		listeners["--pprof-addr"] = &p.PprofAddr
	}
	for flag, addr := range listeners {
		var err error
		if *addr, err = testenv.FindFreeAddr(ctx); err != nil {
			return nil, err
		}
		p.args = append(p.args, flag+"="+*addr)
	}
	d.Processes = append(d.Processes, p)
	return p, p.Start(ctx)
}
