package testenv

import "syscall"

// childAttributes makes a child run as user and get quit when its parent dies.
func childAttributes(user *syscall.Credential, quit syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: user, Pdeathsig: quit}
}
