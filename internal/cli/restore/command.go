// Package restore is the command `restore`, which puts saved sizes back.
package restore

import (
	"context"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/kube"
)

// NewCommand returns `upkeep restore`.
func NewCommand(p *program.Program) *cobra.Command {
	return &cobra.Command{
		Use:               "restore [WORKLOAD...]",
		Short:             "Put saved sizes back, even with the policy or Upkeep gone",
		Example:           "  upkeep restore deploy/web -n shop\n  upkeep restore -A",
		ValidArgsFunction: p.CompleteNames(kube.Deployments),
		RunE: func(cmd *cobra.Command, names []string) error {
			r := &resize.Resizer{Program: p, ByDefault: needsRestore, Change: restoreWorkload}
			return r.Run(cmd.Context(), names)
		},
	}
}

func needsRestore(workload *resize.Workload) bool {
	return workload.IsResized() || workload.HasLeftovers()
}

func restoreWorkload(ctx context.Context, c *kube.Client, workload *resize.Workload) (string, error) {
	change, err := workload.Restore(ctx, c)
	if err != nil {
		return "", err
	}
	if change == "" {
		return workload.Ref().String() + " is at its original size", nil
	}
	return change, nil
}
