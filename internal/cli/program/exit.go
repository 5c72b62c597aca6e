package program

import (
	"context"
	"errors"
	"fmt"

	"upkeep.dev/upkeep/internal/kube"
)

// These are the exit codes that docs/reference/cli.md promises.
const (
	exitFault       = 1
	exitUsage       = 2
	exitUnreachable = 3
	exitTimeout     = 4
	exitInterrupted = 130
)

// An exitError is an error that chooses the exit code.
type exitError struct {
	error
	code int
}

// ErrReported ends a command that has printed its error itself.
var ErrReported = errors.New("the error has been reported")

// UsageError is for a wrong flag or argument.
func UsageError(format string, args ...any) error {
	return exitError{error: fmt.Errorf(format, args...), code: exitUsage}
}

// TimeoutError is for a wait that --timeout has ended.
func TimeoutError(format string, args ...any) error {
	return exitError{error: fmt.Errorf(format, args...), code: exitTimeout}
}

// UntilInterrupted ends at Ctrl-C without waiting for do. It is for a command that only reads and computes.
func UntilInterrupted(ctx context.Context, do func() error) error {
	done := make(chan error, 1)
	go func() { done <- do() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ErrReported
	}
}

func (p *Program) exitCode(ctx context.Context, err error) int {
	if exit, hasCode := errors.AsType[exitError](err); hasCode {
		return exit.code
	}
	switch {
	case !p.commandStarted:
		// The error is cobra's, about a flag or an argument.
		return exitUsage
	case ctx.Err() != nil:
		return exitInterrupted
	case kube.IsUnavailable(err):
		return exitUnreachable
	default:
		return exitFault
	}
}
