package chart

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

// node stands in for the kubelet and DNS. It gives each pod a loopback address, on which the pod's own ports are kept,
// and a folder for each volume. It changes nothing else of what the API server holds.
type node struct {
	t          *testing.T
	binary     string
	namespaces map[string]namespace
	subnet     string
	addresses  map[string]string
}

func newNode(t *testing.T, binary string, namespaces ...namespace) *node {
	k := &node{t: t, binary: binary, namespaces: map[string]namespace{}, addresses: map[string]string{}}
	k.subnet = fmt.Sprintf("127.%d.%d.", 1+rand.IntN(254), rand.IntN(256))
	for _, n := range namespaces {
		k.namespaces[n.name] = n
	}
	return k
}

func (k *node) address(workload object, replica int) string {
	name := fmt.Sprint(workload.Metadata.Name, replica)
	if k.addresses[name] == "" {
		k.addresses[name] = fmt.Sprint(k.subnet, len(k.addresses)+1)
	}
	return k.addresses[name]
}

// resolve returns the address of the first pod behind a Service's port.
func (k *node) resolve(namespace, service, port string) string {
	k.t.Helper()
	n := k.namespaces[namespace]
	spec := decode[struct {
		Selector map[string]string
		Ports    []struct {
			Port       int
			TargetPort string
		}
	}](k.t, n.get("services", service).Spec)
	for _, d := range n.list("deployments") {
		pod := d.template(k.t)
		for _, p := range spec.Ports {
			if fmt.Sprint(p.Port) == port && (selector{spec.Selector}).selects(pod.Metadata.Labels) {
				return fmt.Sprint(k.address(d, 0), ":", pod.Spec.Containers[0].port(p.TargetPort))
			}
		}
	}
	k.t.Fatalf("no pod is behind %s.%s:%s", service, namespace, port)
	return ""
}

var (
	serviceAddress = regexp.MustCompile(`([a-z0-9-]+)\.([a-z0-9-]+)\.svc\.cluster\.local:(\d+)`)
	listenAddress  = regexp.MustCompile(`-addr=(127\.0\.0\.1)?:`)
)

func (k *node) command(workload object, replica int) testenv.Command {
	k.t.Helper()
	n, pod, ip := k.namespaces[workload.Metadata.Namespace], workload.template(k.t).Spec, k.address(workload, replica)
	c := pod.Containers[0]
	cmd := testenv.Command{Program: k.binary, Dir: k.folder(workload.component(), 0o755), User: pod.SecurityContext.RunAsUser}
	var mounts []string
	for _, mount := range c.VolumeMounts {
		mounts = append(mounts, "="+mount.MountPath+"/", "="+k.volume(n, pod, mount.Name)+"/")
	}
	mounted := strings.NewReplacer(mounts...)
	for _, from := range c.EnvFrom {
		for name, value := range n.secret(from.SecretRef.Name) {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	references := []string{"$$", "$"}
	for _, v := range c.Env {
		value := v.Value
		if ref := v.ValueFrom.SecretKeyRef; ref.Name != "" {
			if value = n.secret(ref.Name)[ref.Key]; value == "" {
				k.t.Fatalf("the Secret %s has no %s", ref.Name, ref.Key)
			}
		} else if v.ValueFrom.FieldRef.FieldPath == "status.podIP" {
			value = ip
		}
		cmd.Env, references = append(cmd.Env, mounted.Replace(v.Name+"="+value)), append(references, "$("+v.Name+")", value)
	}
	if workload.component() == "code-sandbox" {
		cmd.Env = append(cmd.Env, testenv.SandboxEnv()...) // Its image has these programs in their usual places.
	}
	for _, arg := range c.Args {
		arg = listenAddress.ReplaceAllString(mounted.Replace(strings.NewReplacer(references...).Replace(arg)), "-addr="+ip+":")
		if found := serviceAddress.FindStringSubmatch(arg); found != nil {
			arg = strings.Replace(arg, found[0], k.resolve(found[2], found[1], found[3]), 1)
		}
		cmd.Args = append(cmd.Args, arg)
	}
	return cmd
}

func (k *node) folder(name string, mode os.FileMode) string {
	k.t.Helper()
	dir, err := os.MkdirTemp(suite.dir, name+"-")
	check(k.t, err)
	check(k.t, os.Chmod(dir, mode))
	return dir
}

func (k *node) volume(n namespace, pod podSpec, name string) string {
	k.t.Helper()
	dir, files := k.folder(name, 0o755), map[string]string{}
	for _, v := range pod.Volumes {
		switch {
		case v.Name != name:
		case v.EmptyDir != nil:
			check(k.t, os.Chmod(dir, 0o777))
		case v.ConfigMap.Name != "":
			files = n.get("configmaps", v.ConfigMap.Name).Data
		case len(v.Secret.Items) == 0:
			files = n.secret(v.Secret.SecretName)
		default:
			for _, item := range v.Secret.Items {
				files[item.Path] = n.secret(v.Secret.SecretName)[item.Key]
			}
		}
	}
	for file, text := range files {
		check(k.t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
		check(k.t, os.Chmod(filepath.Join(dir, file), 0o644))
	}
	return dir
}

// start returns once the pod has passed its three probes.
func (k *node) start(workload object, replica int) {
	k.t.Helper()
	c := workload.template(k.t).Spec.Containers[0]
	url := func(p probe) string {
		return fmt.Sprintf("http://%s:%d%s", k.address(workload, replica), c.port(p.HTTPGet.Port), p.HTTPGet.Path)
	}
	k.command(workload, replica).Serve(k.t, url(c.StartupProbe))
	for _, p := range []probe{c.ReadinessProbe, c.LivenessProbe} {
		api{t: k.t, client: http.DefaultClient}.call(http.MethodGet, url(p), nil)
	}
}
