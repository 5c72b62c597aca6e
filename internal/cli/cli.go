// Package cli is the upkeep command. Each subcommand has a file of its own.
package cli

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/cli/terminal"
)

// A program is one run of the command line. It holds what all commands share: the global flags and the streams.
type program struct {
	connection   connectionFlags
	outputFormat string

	stdin  io.Reader
	stdout *terminal.Writer
	stderr *terminal.Writer
	// rawStdout takes JSON and YAML, which must reach the reader unchanged.
	rawStdout io.Writer
	// warnings holds those that have been printed, so that none is printed twice.
	warnings sets.Set[string]

	// commandStarted says that cobra has accepted the flags and arguments.
	commandStarted bool
}

func newProgram(stdin io.Reader, stdout, stderr io.Writer) *program {
	return &program{
		stdin:     stdin,
		stdout:    terminal.New(stdout),
		stderr:    terminal.New(stderr),
		rawStdout: stdout,
		warnings:  sets.New[string](),
	}
}

// Main runs the command line, whose first word is the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	p := newProgram(stdin, stdout, stderr)
	root := p.rootCommand(args[0])
	root.SetArgs(args[1:])
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		p.printError(err)
	}
	return p.exitCode(ctx, err)
}

func (p *program) rootCommand(executable string) *cobra.Command {
	root := &cobra.Command{
		Use:           "upkeep",
		Short:         "Upkeep does a Kubernetes cluster's recurring chores",
		Example:       "  upkeep plan -f examples/scale/office-hours.yaml\n  upkeep status -A",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	isKubectlPlugin := strings.HasPrefix(filepath.Base(executable), "kubectl-")
	if isKubectlPlugin {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl upkeep"}
	}
	p.addConnectionFlags(root)
	p.addOutputFlag(root)

	root.AddCommand(
		p.statusCommand(),
		p.planCommand(),
		p.validateCommand(),
		p.importCommand(),
		p.wakeCommand(),
		p.restoreCommand(),
		p.extendCommand(),
		p.triggerCommand(),
		p.backupsCommand(),
		p.recoverCommand(),
		p.savingsCommand(),
		p.uiCommand(),
		p.doctorCommand(),
		p.serveCommand(),
		p.runCommand(),
		p.versionCommand(),
	)
	for _, cmd := range root.Commands() {
		p.addCommonStart(cmd)
	}
	return root
}

// addCommonStart puts what every command does first in front of its own work.
// A PreRun hook would be too early, since cobra checks for required flags after it.
func (p *program) addCommonStart(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p.commandStarted = true
		if err := p.checkOutputFormat(); err != nil {
			return err
		}
		return run(cmd, args)
	}
}
