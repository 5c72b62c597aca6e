// Package sleep is the command `sleep`, which puts a namespace to sleep before its time.
package sleep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/overrides"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// coldStart is how long Upkeep gets to answer a user who can put nothing to sleep without it.
const coldStart = 15 * time.Second

// NewCommand returns `upkeep sleep`.
func NewCommand(p *program.Program) *cobra.Command {
	var length, reason string
	cmd := &cobra.Command{
		Use:     "sleep [--for 2d]",
		Short:   "Put the namespace to sleep now",
		Long:    "Scale to 0, now and stage by stage, every workload in the namespace that a schedule puts to sleep.",
		Example: "  upkeep sleep -n dev-a\n  upkeep sleep -n dev-a --for 3d --reason 'team offsite'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return Run(cmd.Context(), p, length, reason)
		},
	}
	cmd.Flags().StringVar(&length, "for", "", "how long (default until the next slot that wakes)")
	program.AddReasonFlag(cmd, &reason)
	return cmd
}

// Run puts the namespace to sleep for as long as --for says, or else until the next wake.
func Run(ctx context.Context, p *program.Program, forFlag, reason string) error {
	if p.Connection.AllNamespaces {
		return program.UsageError("sleep goes with one namespace, not with -A; for several, write a ClusterOverride")
	}
	var until time.Time
	if forFlag != "" {
		length, err := program.ParseFor(forFlag)
		if err != nil {
			return err
		}
		until = instant.RoundUp(time.Now().Add(length))
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	request, err := overrides.Create(ctx, c, c.Namespace, v1alpha1.EffectAsleep, until, reason)
	if err != nil {
		return err
	}
	all, _ := override.Read(ctx, c.Env, c.Namespace)
	seesAllLimits := all.Err == nil
	if seesAllLimits {
		err = request.AwaitAnswer(ctx, override.Scale)
	} else {
		err = request.AwaitAnswerFor(ctx, override.Scale, coldStart)
	}
	if err != nil || request.IsForbidden() {
		return errors.Join(err, request.Shortfall())
	}

	var targets []v1alpha1.OverrideTarget
	if !request.IsAnswered() {
		if !seesAllLimits {
			return fmt.Errorf("%s is stored, and Upkeep acts on it by its next heartbeat; nothing sleeps yet, "+
				"since you may not see whether a freeze or a limit forbids that", request.Ref())
		}
		if targets, err = resize.Obey(ctx, c, request.Stored); err == nil {
			err = request.Refresh(ctx)
		}
	}
	if request.IsAnswered() {
		err = request.AwaitTargets(ctx, resize.Patience(ctx, c), p.Stderr.Line)
		targets = request.Status.Targets
	}
	if len(targets) == 0 && err == nil {
		err = errors.New("nothing has gone to sleep, since no policy has a rule that takes a workload in " + c.Namespace + " to 0")
	}

	state := "asleep until the next wake"
	if end := request.EffectEnds(ctx); !end.IsZero() {
		state = "asleep until " + instant.Format(end)
	}
	results, errs := resize.ResultsOf(targets, state)
	printErr := p.PrintResult(results, func() {
		for _, result := range results {
			p.Stdout.Line("%s", result.Message)
		}
	})
	return errors.Join(append(errs, err, request.Shortfall(), printErr)...)
}
