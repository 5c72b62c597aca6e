// Package wake is the command `wake`, which holds workloads at their original size for a while.
package wake

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// NewCommand returns `upkeep wake`.
func NewCommand(p *program.Program) *cobra.Command {
	var length string
	stageTimeout := duration.Flag(rules.DefaultStageTimeout)
	cmd := &cobra.Command{
		Use:   "wake [WORKLOAD...] --for 4h",
		Short: "Hold workloads at their original size for a while, starting now",
		Long: "Hold workloads at their original size for a while, starting now: " +
			"those named, or else all in the namespace that are resized or have a policy. They wake stage by stage.",
		Example:           "  upkeep wake -n dev-a --for 4h\n  upkeep wake deploy/web statefulset/db --for 2d",
		ValidArgsFunction: p.CompleteNames(kube.Deployments),
		RunE: func(cmd *cobra.Command, names []string) error {
			return Run(cmd.Context(), p, names, length, time.Duration(stageTimeout))
		},
	}
	cmd.Flags().StringVar(&length, "for", "4h", "how long")
	cmd.Flags().Var(&stageTimeout, "stage-timeout", "the longest to wait for a stage to be ready; 0 wakes all at once")
	return cmd
}

// Run wakes the named workloads, or else all that are resized or have a policy.
func Run(ctx context.Context, p *program.Program, names []string, forFlag string, stageTimeout time.Duration) error {
	length, err := program.ParseFor(forFlag)
	if err != nil {
		return err
	}
	until := instant.RoundUp(time.Now().Add(length))
	wakeWorkload := func(ctx context.Context, c *kube.Client, workload *resize.Workload) (string, error) {
		change, err := workload.Wake(ctx, c, until)
		if err != nil {
			return "", err
		}
		if change == "" {
			change = workload.Ref().String()
		}
		return fmt.Sprintf("%s, awake until %s", change, instant.Format(until)), nil
	}
	r := &resize.Resizer{Program: p, ByDefault: isResizedOrHasPolicy, Change: wakeWorkload, StageTimeout: stageTimeout}
	return r.Run(ctx, names)
}

// isResizedOrHasPolicy also picks workloads that are awake now, so that their next slot does not put them to sleep.
// For a user who cannot see the cluster-wide policies, that could be any.
func isResizedOrHasPolicy(workload *resize.Workload) bool {
	return workload.IsResized() || workload.HasPolicy || workload.MayHaveHiddenPolicy
}
