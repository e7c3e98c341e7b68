//go:build !linux

package jail

import (
	"errors"
	"syscall"
)

func confinement() (*syscall.SysProcAttr, []byte, error) {
	return nil, nil, errors.New("isolation needs Linux")
}
