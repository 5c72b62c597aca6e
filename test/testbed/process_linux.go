package testbed

import "syscall"

// childAttributes keeps Ctrl-C for the parent to handle, and kills the child if the parent cannot.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
