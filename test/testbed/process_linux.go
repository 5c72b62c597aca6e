package testbed

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// childAttributes puts the child in a process group of its own, so that Ctrl-C reaches only the parent,
// which then cleans up. If the parent dies without doing so, the kernel kills the child.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

const nobody = 65534

// RunUnprivileged sets up a command from exec.CommandContext so that it does not run as root, which
// PostgreSQL refuses, and so that the end of its context ends its children too.
func RunUnprivileged(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	cmd.WaitDelay = 10 * time.Second
}
