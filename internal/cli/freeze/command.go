// Package freeze is the command `freeze`, which stops all shrinking, deleting and pruning for a while.
package freeze

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/overrides"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// lastStart is how long after a freeze is stored a deletion may still start.
const lastStart = 2 * time.Second

// NewCommand returns `upkeep freeze`.
func NewCommand(p *program.Program) *cobra.Command {
	var length, reason string
	cmd := &cobra.Command{
		Use:   "freeze [-A] --for 2h --reason TEXT",
		Short: "Stop all shrinking, deleting and pruning for a while",
		Long: "Stop all shrinking, deleting and pruning in the namespace, or with -A in the whole cluster. " +
			"Waking, growing and backups go on. Once the command has returned, none starts any more.",
		Example: "  upkeep freeze -n shop --for 2h --reason 'incident 4711'\n  upkeep freeze -A --for 1d --reason 'cluster upgrade'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return Run(cmd.Context(), p, length, reason)
		},
	}
	cmd.Flags().StringVar(&length, "for", "2h", "how long")
	program.AddReasonFlag(cmd, &reason)
	return cmd
}

// Run freezes the namespace, or all.
func Run(ctx context.Context, p *program.Program, forFlag, reason string) error {
	length, err := program.ParseFor(forFlag)
	if err != nil {
		return err
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	request, err := overrides.Create(ctx, c, c.Namespace, v1alpha1.EffectFreeze, instant.RoundUp(c.Env.Now().Add(length)), reason)
	if err != nil {
		return err
	}
	stored := time.Now()
	if err := request.AwaitAnswer(ctx, override.Cleanup); err != nil {
		return err
	}
	time.Sleep(time.Until(stored.Add(lastStart)))

	if err := request.Shortfall(); err != nil {
		return err
	}
	message := cmp.Or(request.Health.Message, "it asks for no shrinking, deleting or pruning until "+request.Spec.Until)
	result := overrides.Result{ID: program.IDOf(request.Ref()), Until: request.EffectEnds(ctx), Message: message}
	return p.PrintResult([]overrides.Result{result}, func() { p.Stdout.Line("%s: %s", result.ID, result.Message) })
}
