package testenv

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
)

// Presidio runs scripts/peers/presidio/recognize.py on texts, and decodes what it prints into result.
func Presidio(ctx context.Context, texts []string, result any, args ...string) error {
	input, err := json.Marshal(texts)
	if err != nil {
		return err
	}
	script := filepath.Join(Root(), "scripts/peers/presidio/recognize.py")
	command := exec.CommandContext(ctx, filepath.Join(Root(), ".cache/peers/presidio/bin/python"), append([]string{script}, args...)...)
	var complaint bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("run Presidio, which `scripts/setup-servers.sh presidio` installs: %w\n%s", err, &complaint)
	}
	return json.Unmarshal(output, result)
}
