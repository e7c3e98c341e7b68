package sandbox

import (
	"context"
	"fmt"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
)

// Prove runs a script in each interpreter, the way a caller's is run, and says why if one does not give its answer.
func (s *Service) Prove(ctx context.Context) error {
	for _, script := range []struct{ language, source string }{
		{"python", "def main(n): return n * 7"},
		{"javascript", "function main({n}) { return n * 7 }"},
	} {
		reply, err := s.server.Execute(ctx, &sandboxv1.ExecuteRequest{Language: script.language, Source: script.source, InputsJson: `{"n": 6}`})
		if err != nil {
			return fmt.Errorf("a trial of %s failed: %w", script.language, err)
		}
		if reply.GetValueJson() != "42" {
			return fmt.Errorf("a trial of %s ended without its answer; check the interpreter with 'headrace doctor'", script.language)
		}
	}
	return nil
}
