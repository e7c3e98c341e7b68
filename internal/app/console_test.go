package app

import "testing"

func TestOnlyAPrivateMachinePrintsASignInLink(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*ServerConfig)
		want   bool
	}{
		"by default":      {func(*ServerConfig) {}, true},
		"in a container":  {func(c *ServerConfig) { c.HTTPAddr = ":8080" }, false},
		"as a replica":    {func(c *ServerConfig) { c.DatabaseURL = "postgres://db/headrace" }, false},
		"behind a proxy":  {func(c *ServerConfig) { c.Executor.PublicURL = "https://headrace.example.com" }, false},
		"when turned off": {func(c *ServerConfig) { c.ConsoleLink = "off" }, false},
		"when turned on":  {func(c *ServerConfig) { c.HTTPAddr, c.ConsoleLink = ":8080", "on" }, true},
	} {
		cfg := DefaultServerConfig()
		if c.change(&cfg); cfg.offersLink() != c.want {
			t.Errorf("%s: got %v", name, !c.want)
		}
	}
}
