//go:build !linux

package testbed

import (
	"os/exec"
	"syscall"
)

// childAttributes sets nothing, because the parent-death signal that process_linux.go uses is not portable.
func childAttributes() *syscall.SysProcAttr { return nil }

// RunUnprivileged sets nothing, for the same reason.
func RunUnprivileged(*exec.Cmd) {}
