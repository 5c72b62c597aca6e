// Package cli is the upkeep command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/kube"
)

// version is set by the linker.
var version = "devel"

// The exit codes, which docs/cli.md promises.
const (
	exitFault       = 1
	exitUsage       = 2
	exitUnreachable = 3
	exitTimeout     = 4
	exitInterrupted = 130
)

// exit is an error with its own code.
type exit struct {
	error
	code int
}

func usage(format string, args ...any) error { return exit{fmt.Errorf(format, args...), exitUsage} }

// Main runs the command line, whose first word is the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s := &session{stdin: stdin, stdout: stdout, out: terminal.New(stdout), log: terminal.New(stderr)}
	root := &cobra.Command{
		Use:           "upkeep",
		Short:         "Upkeep does a Kubernetes cluster's recurring chores",
		Example:       "  upkeep plan -f examples/scale/office-hours.yaml\n  upkeep status -A",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl upkeep"}
	}
	s.addFlags(root)
	started := false
	for _, cmd := range []*cobra.Command{
		s.statusCommand(), s.planCommand(), s.validateCommand(), s.importCommand(),
		s.wakeCommand(), s.restoreCommand(), s.triggerCommand(), s.serveCommand(), s.runCommand(), s.versionCommand(),
	} {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if started = true; !slices.Contains([]string{"", "json", "yaml"}, s.output) {
				return usage("--output %q is not json or yaml", s.output)
			}
			return run(cmd, args)
		}
		root.AddCommand(cmd)
	}
	root.SetArgs(args[1:])
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	for line := range strings.SplitSeq(strings.TrimSpace("upkeep: "+err.Error()), "\n") {
		s.log.Styled(terminal.Red, "%s", line)
	}
	switch own, ok := errors.AsType[exit](err); {
	case ok:
		return own.code
	case !started:
		return exitUsage
	case ctx.Err() != nil:
		return exitInterrupted
	case kube.IsUnavailable(err):
		return exitUnreachable
	}
	return exitFault
}

func (s *session) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  upkeep version -o json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			info := struct {
				Version string `json:"version"`
				API     string `json:"api"`
			}{version, v1alpha1.GroupVersion.String()}
			return s.print(info, func() { s.out.Line("upkeep %s (%s)", info.Version, info.API) })
		},
	}
}
