package testbed

import "syscall"

// childAttributes puts the child in a process group of its own, so that Ctrl-C reaches only the parent,
// which then cleans up. If the parent dies without doing so, the kernel kills the child.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
