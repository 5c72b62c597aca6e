// Package program is what all commands share: the global flags, the streams, the output formats and the exit codes.
package program

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/cli/terminal"
)

// A Program is one run of the command line. It holds what all commands share: the global flags and the streams.
type Program struct {
	// Version is that of the binary.
	Version string

	Connection   ConnectionFlags
	OutputFormat string

	Stdin  io.Reader
	Stdout *terminal.Writer
	Stderr *terminal.Writer
	// RawStdout takes JSON and YAML, which must reach the reader unchanged.
	RawStdout io.Writer
	// warnings holds those that have been printed, so that none is printed twice.
	warnings sets.Set[string]

	// commandStarted says that cobra has accepted the flags and arguments.
	commandStarted bool
}

// New returns a program with those streams.
func New(stdin io.Reader, stdout, stderr io.Writer) *Program {
	return &Program{
		Stdin:     stdin,
		Stdout:    terminal.New(stdout),
		Stderr:    terminal.New(stderr),
		RawStdout: stdout,
		warnings:  sets.New[string](),
	}
}

// Execute runs the command that the arguments of root choose, prints its error, and returns the exit code.
func (p *Program) Execute(ctx context.Context, root *cobra.Command) int {
	for _, cmd := range root.Commands() {
		p.addCommonStart(cmd)
	}
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, ErrReported) {
		p.PrintError(err)
	}
	return p.exitCode(ctx, err)
}

// addCommonStart puts what every command does first in front of its own work.
// A PreRun hook would be too early, since cobra checks for required flags after it.
func (p *Program) addCommonStart(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p.commandStarted = true
		if err := p.checkOutputFormat(); err != nil {
			return err
		}
		return run(cmd, args)
	}
}
