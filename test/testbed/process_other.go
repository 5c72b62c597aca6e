//go:build !linux

package testbed

import "syscall"

// childAttributes sets nothing, because the parent-death signal that process_linux.go uses is not portable.
func childAttributes() *syscall.SysProcAttr { return nil }
