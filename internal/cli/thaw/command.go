// Package thaw is the command `thaw`, which ends freezes.
package thaw

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/overrides"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

const hiddenFreeze = "a freeze of the whole cluster may go on, which you may not see"

// NewCommand returns `upkeep thaw`.
func NewCommand(p *program.Program) *cobra.Command {
	return &cobra.Command{
		Use:   "thaw [-A]",
		Short: "End a freeze",
		Long: "End the namespace's freezes, or with -A those of the whole cluster, which leaves each namespace's own. " +
			"Slots that fell in the freeze are then applied, and announced deletions get their notice again.",
		Example: "  upkeep thaw -n shop\n  upkeep thaw -A",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return Run(cmd.Context(), p) },
	}
}

// Run ends the namespace's freezes, or those of the whole cluster.
func Run(ctx context.Context, p *program.Program) error {
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	stored, err := cluster.ListPolicies[override.Stored](ctx, c, policy.OverrideKinds...)
	if err != nil {
		return err
	}
	if c.Namespace == "" && c.Forbidden.Has(policy.ClusterOverrides) {
		return errors.New("-A takes the right to list and patch ClusterOverrides")
	}

	results := []overrides.Result{}
	var errs []error
	for _, o := range cluster.ObjectsOf(stored) {
		switch {
		case !isRunningFreeze(o, c):
		case o.Namespace == c.Namespace:
			result, err := end(ctx, c, o)
			results, errs = append(results, result...), append(errs, err)
		case c.Namespace == "":
			p.Warn("%s goes on; to end it: upkeep thaw -n %s", policy.Ref(o), o.Namespace)
		}
	}
	if c.Namespace != "" {
		errs = append(errs, stillFrozen(ctx, c))
	}
	if len(results) == 0 && c.Forbidden.Has(policy.ClusterOverrides) {
		p.Warn("%s", hiddenFreeze)
	}
	printErr := p.PrintResult(results, func() {
		for _, result := range results {
			p.Stdout.Line("%s: %s", result.ID, result.Message)
		}
		if len(results) == 0 {
			p.Stdout.Line("found no freeze to end")
		}
	})
	return errors.Join(append(errs, printErr)...)
}

// isRunningFreeze is false for one that a maxOverride has ended, which an edit would start again.
func isRunningFreeze(o *override.Stored, c *cluster.Cluster) bool {
	return o.Spec.Effect == v1alpha1.EffectFreeze && override.AskedUntil(o).After(c.Env.Now()) && !override.HasEnded(o)
}

func end(ctx context.Context, c *cluster.Cluster, o *override.Stored) ([]overrides.Result, error) {
	request, err := overrides.End(ctx, c, o)
	if err != nil {
		return nil, err
	}
	ended := []overrides.Result{{ID: program.IDOf(request.Ref()), Until: request.Until(), Message: "it has ended"}}
	if !c.Forbidden.Has(policy.ClusterOverrides) {
		return ended, nil
	}
	// Only Upkeep can tell this user of a freeze for the whole cluster.
	err = request.AwaitAnswer(ctx, override.Cleanup)
	if !request.IsAnswered() {
		c.Warn("%s", hiddenFreeze)
	} else if i := slices.IndexFunc(request.Status.Warnings, override.IsStillFrozen); i >= 0 {
		err = errors.New(request.Status.Warnings[i])
	}
	return ended, err
}

func stillFrozen(ctx context.Context, c *cluster.Cluster) error {
	all, err := override.Read(ctx, c.Env, c.Namespace)
	if set := all.In(c.Namespace, override.Cleanup); set.IsFrozen(c.Env.Now()) {
		return errors.New(set.ExplainStillFrozen())
	}
	return err
}
