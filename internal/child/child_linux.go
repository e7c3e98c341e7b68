package child

import "syscall"

// attributes ends with its parent even a child whose goroutines no longer run.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
