package adapters

import (
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/bedrock"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const reasonNotConfigured = "MODEL_NOT_CONFIGURED"

// Preset is a connection from the environment, or the reason why there is none.
type Preset struct {
	// Endpoint lacks its Transport and Limits, which the caller sets.
	Endpoint *provider.Endpoint
	Err      error
}

// FromEnvironment returns a preset for every provider, by the name of its type. A nil getenv is an empty environment.
func FromEnvironment(getenv func(string) string) map[string]Preset {
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	presets := make(map[string]Preset, len(table))
	for _, r := range table {
		read := r.read
		if read == nil {
			read = r.readUsual
		}
		endpoint, err := read(getenv)
		presets[r.kind] = Preset{endpoint, err}
	}
	return presets
}

// readUsual accepts an address without a key, since local servers seldom ask for one.
func (r row) readUsual(getenv func(string) string) (*provider.Endpoint, error) {
	keySetting, key := firstSet(getenv, r.keys)
	addressSetting, address := firstSet(getenv, r.addresses)
	if key == "" && address == "" {
		return nil, fault.Refused(reasonNotConfigured, "there is no key for %q; set %s (or %s, for a server that needs no key), or publish a connection of that name",
			r.kind, keySetting, addressSetting)
	}
	conn, err := connection.New(r.kind, &flowv1.Connection{Type: r.kind, BaseUrl: address}, key)
	if err != nil {
		return nil, fault.Refused(reasonNotConfigured, "%s is not usable: %v", addressSetting, err)
	}
	return &provider.Endpoint{Connection: conn, KeySetting: keySetting, AddressSetting: addressSetting}, nil
}

func readAWS(kind string) func(func(string) string) (*provider.Endpoint, error) {
	return func(getenv func(string) string) (*provider.Endpoint, error) {
		endpoint, err := bedrock.FromEnvironment(kind, getenv)
		if err != nil {
			return nil, fault.Refused(reasonNotConfigured, "%q is not set up: %v; or publish a connection of that name", kind, err)
		}
		return endpoint, nil
	}
}

// firstSet returns the first variable that is set, or the first of all with no value.
func firstSet(getenv func(string) string, variables []string) (name, value string) {
	for _, name := range variables {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			return name, value
		}
	}
	return variables[0], ""
}
