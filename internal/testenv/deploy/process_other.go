//go:build !linux

package deploy

import "syscall"

// childAttributes is empty, since there is no parent-death signal here.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
