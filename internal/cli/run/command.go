// Package run is the command `run`, which is `serve` with a timer and watches of its own.
package run

import (
	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/serve"
)

// NewCommand returns `upkeep run`.
func NewCommand(p *program.Program) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run",
		Short:   "Do the chores without Knative, from a timer and watches of its own",
		Example: "  upkeep run\n  upkeep run --dry-run --context staging",
		Args:    cobra.NoArgs,
	}
	settings := serve.HostFunctionsIn(p, cmd)
	settings.Embedded = true
	return cmd
}
