package engine

import "context"

// Streams reports whether what is written to the call reaches the run's caller.
func (c *Call) Streams() bool { return c.stream != nil }

// Restart voids the text written so far. What is written next begins the text again.
func (c *Call) Restart(ctx context.Context) error {
	if c.stream == nil {
		return nil
	}
	c.run.mu.Lock()
	c.run.closeStream(c.stream, false, false)
	c.stream = c.run.openStream(c.step, c.step.job.target)
	c.run.mu.Unlock()
	return c.run.Sync(ctx)
}
