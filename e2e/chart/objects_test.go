package chart

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const componentLabel = "app.kubernetes.io/component"

// object is what the tests read of any kind.
type object struct {
	Kind     string
	Metadata struct {
		Name, Namespace string
		Generation      int
		Labels          map[string]string
	}
	Spec   json.RawMessage
	Data   map[string]string
	Status struct{ Conditions []any }
}

type template struct {
	Metadata struct{ Labels map[string]string }
	Spec     podSpec
}

type podSpec struct {
	TerminationGracePeriodSeconds int
	SecurityContext               struct{ RunAsUser uint32 }
	Containers                    []container
	Volumes                       []volume
}

type volume struct {
	Name      string
	EmptyDir  any
	ConfigMap struct{ Name string }
	Secret    struct {
		SecretName string
		Items      []struct{ Key, Path string }
	}
}

type container struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   struct {
			SecretKeyRef struct{ Name, Key string }
			FieldRef     struct{ FieldPath string }
		}
	}
	EnvFrom []struct{ SecretRef struct{ Name string } }
	Ports   []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                                []struct{ Name, MountPath string }
	StartupProbe, ReadinessProbe, LivenessProbe probe
	SecurityContext                             struct{ ReadOnlyRootFilesystem bool }
}

type probe struct {
	HTTPGet struct {
		Path string
		Port any
	}
}

type selector struct{ MatchLabels map[string]string }

func (s selector) selects(labels map[string]string) bool {
	for name, value := range s.MatchLabels {
		if labels[name] != value {
			return false
		}
	}
	return true
}

func (o object) component() string { return o.Metadata.Labels[componentLabel] }

func (o object) template(t *testing.T) template {
	t.Helper()
	return decode[struct{ Template template }](t, o.Spec).Template
}

// port is the number of the container's port with this name, or 0.
func (c container) port(name any) int {
	for _, port := range c.Ports {
		if port.Name == name {
			return port.ContainerPort
		}
	}
	return 0
}

// secrets lists, in order, the Secrets that a pod can read.
func (p podSpec) secrets() []string {
	var names []string
	for _, v := range p.Containers[0].Env {
		names = append(names, v.ValueFrom.SecretKeyRef.Name)
	}
	for _, from := range p.Containers[0].EnvFrom {
		names = append(names, from.SecretRef.Name)
	}
	for _, v := range p.Volumes {
		names = append(names, v.Secret.SecretName)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	check(t, err)
	return data
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %s:\n%s", what, part, text)
		}
	}
}
