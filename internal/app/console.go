package app

import "context"

// offersLink is false by default wherever the output may be collected and the port reached by others:
// beyond loopback, on a shared database, or behind a public address.
func (c *ServerConfig) offersLink() bool {
	if c.ConsoleLink == "on" || c.ConsoleLink == "off" {
		return c.ConsoleLink == "on"
	}
	return !beyondLoopback(c.HTTPAddr) && c.DatabaseURL == "" && c.Executor.PublicURL == ""
}

// offerConsole never fails a start, since a new admin key would then go unseen.
func (s *server) offerConsole(ctx context.Context, ready *Ready) {
	if ready.Console = s.rest != nil; !ready.Console || s.registry == nil || !s.cfg.offersLink() {
		return
	}
	var err error
	if ready.SignInCode, err = s.registry.AdminSignInCode(ctx); err != nil {
		s.log.WarnContext(ctx, "could not make a sign-in link; 'headrace console' prints one", "error", err)
	}
}
