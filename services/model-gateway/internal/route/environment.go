package route

import (
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// variables names a provider's usual environment variables.
type variables struct {
	provider, key, address string
}

// usualVariables has a row for each provider that the environment can set up. Its connection has the provider's name and type.
var usualVariables = []variables{
	{provider: "openai", key: "OPENAI_API_KEY", address: "OPENAI_BASE_URL"},
}

// preset is a connection from the environment, or the reason why there is none.
type preset struct {
	endpoint *provider.Endpoint
	err      error
}

func readEnvironment(cfg Config) map[string]preset {
	presets := make(map[string]preset, len(usualVariables))
	for _, v := range usualVariables {
		endpoint, err := v.read(cfg)
		presets[v.provider] = preset{endpoint, err}
	}
	return presets
}

// read accepts an address without a key, since local servers seldom ask for one.
func (v variables) read(cfg Config) (*provider.Endpoint, error) {
	var key, address string
	if cfg.Getenv != nil {
		key, address = strings.TrimSpace(cfg.Getenv(v.key)), strings.TrimSpace(cfg.Getenv(v.address))
	}
	if key == "" && address == "" {
		return nil, fault.Refused(reasonNotConfigured, "there is no key for %q; set %s (or %s, for a server that needs no key), or publish a connection of that name",
			v.provider, v.key, v.address)
	}
	conn, err := connection.New(v.provider, &flowv1.Connection{Type: v.provider, BaseUrl: address}, key)
	if err != nil {
		return nil, fault.Refused(reasonNotConfigured, "%s is not usable: %v", v.address, err)
	}
	return &provider.Endpoint{Connection: conn, Transport: cfg.Trusted, Limits: cfg.Limits, KeySetting: v.key, AddressSetting: v.address}, nil
}
