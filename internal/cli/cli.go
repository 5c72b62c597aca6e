// Package cli is the upkeep command. It only wires the subcommands, each of which has a folder of its own.
package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/cli/diff"
	"upkeep.dev/upkeep/internal/cli/doctor"
	"upkeep.dev/upkeep/internal/cli/extend"
	"upkeep.dev/upkeep/internal/cli/freeze"
	"upkeep.dev/upkeep/internal/cli/importer"
	"upkeep.dev/upkeep/internal/cli/plan"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/recover"
	"upkeep.dev/upkeep/internal/cli/restore"
	"upkeep.dev/upkeep/internal/cli/run"
	"upkeep.dev/upkeep/internal/cli/savings"
	"upkeep.dev/upkeep/internal/cli/serve"
	"upkeep.dev/upkeep/internal/cli/sleep"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/thaw"
	"upkeep.dev/upkeep/internal/cli/trigger"
	"upkeep.dev/upkeep/internal/cli/ui"
	"upkeep.dev/upkeep/internal/cli/validate"
	versioncmd "upkeep.dev/upkeep/internal/cli/version"
	"upkeep.dev/upkeep/internal/cli/wake"
	"upkeep.dev/upkeep/internal/cli/why"
)

// version is set by the linker.
var version = "devel"

// Main runs the command line, whose first word is the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	p := program.New(stdin, stdout, stderr)
	p.Version = version
	root := rootCommand(p, args[0])
	root.SetArgs(args[1:])
	root.SetOut(stdout)
	root.SetErr(stderr)
	return p.Execute(ctx, root)
}

func rootCommand(p *program.Program, executable string) *cobra.Command {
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
	p.AddConnectionFlags(root)
	p.AddOutputFlag(root)

	root.AddCommand(
		status.NewCommand(p),
		why.NewCommand(p),
		plan.NewCommand(p),
		diff.NewCommand(p),
		validate.NewCommand(p),
		importer.NewCommand(p),
		wake.NewCommand(p),
		sleep.NewCommand(p),
		restore.NewCommand(p),
		extend.NewCommand(p),
		freeze.NewCommand(p),
		thaw.NewCommand(p),
		trigger.NewCommand(p),
		backups.NewCommand(p),
		recover.NewCommand(p),
		savings.NewCommand(p),
		ui.NewCommand(p),
		doctor.NewCommand(p),
		serve.NewCommand(p),
		run.NewCommand(p),
		versioncmd.NewCommand(p),
	)
	return root
}
