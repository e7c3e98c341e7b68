//go:build !linux

package testenv

import "syscall"

// childAttributes makes a child run as user. There is no parent-death signal here.
func childAttributes(user *syscall.Credential, _ syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: user}
}
