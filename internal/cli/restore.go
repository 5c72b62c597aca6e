package cli

import (
	"context"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/kube"
)

func (p *program) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "restore [WORKLOAD...]",
		Short:             "Put saved sizes back, even with the policy or Upkeep gone",
		Example:           "  upkeep restore deploy/web -n shop\n  upkeep restore -A",
		ValidArgsFunction: p.completeNames(kube.Deployments),
		RunE: func(cmd *cobra.Command, names []string) error {
			r := &resizer{program: p, byDefault: needsRestore, change: restoreWorkload}
			return r.run(cmd.Context(), names)
		},
	}
}

func needsRestore(workload *resize.Workload) bool {
	return isResized(workload) || workload.HasLeftovers()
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
