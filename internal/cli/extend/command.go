package extend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/overrides"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

type extendResult struct {
	program.ID
	Expires time.Time `json:"expires"`
}

// NewCommand returns `upkeep extend`.
func NewCommand(p *program.Program) *cobra.Command {
	var length, reason string
	cmd := &cobra.Command{
		Use:   "extend KIND/NAME... --for 3d",
		Short: "Put off the deletion of objects that expire",
		Long: "Keep objects from cleanup for at least that long, starting now. " +
			"It never brings a deletion forward, and an announced one is announced again. " +
			"For a Namespace it writes an Override, which also keeps all in it that expires by age.",
		Example: "  upkeep extend namespace/preview-42 --for 3d\n  upkeep extend pvc/scratch pod/failed-build -n ci --for 12h",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return Run(cmd.Context(), p, names, length, reason)
		},
	}
	cmd.Flags().StringVar(&length, "for", "1d", "how long")
	program.AddReasonFlag(cmd, &reason)
	return cmd
}

// Run keeps the named objects for as long as --for says.
func Run(ctx context.Context, p *program.Program, names []string, forFlag, reason string) error {
	length, err := program.ParseFor(forFlag)
	if err != nil {
		return err
	}
	c, refs, err := p.ConnectTo(ctx, names)
	if err != nil {
		return err
	}

	until := instant.RoundUp(time.Now().Add(length))
	results := []extendResult{}
	var errs []error
	for _, ref := range refs {
		expires, err := extend(ctx, c, ref, until, reason)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", ref, err))
			continue
		}
		results = append(results, extendResult{ID: program.IDOf(ref), Expires: expires})
	}
	errs = append(errs, cutShortByNamespace(ctx, c, results, forFlag))
	printErr := p.PrintResult(results, func() {
		for _, result := range results {
			p.Stdout.Line("%s stays until at least %s", result.ID, instant.Format(result.Expires))
		}
	})
	return errors.Join(append(errs, printErr)...)
}

// extend keeps a Namespace by an Override, which takes no right to the Namespace, and by its annotation too if the user has that.
func extend(ctx context.Context, c *cluster.Cluster, ref kube.Ref, until time.Time, reason string) (time.Time, error) {
	annotate := func() (time.Time, error) { return keepUntil(ctx, c.Env, ref, until, cleanupPoliciesFor(ctx, c, ref)) }
	if ref.Resource != kube.Namespaces {
		return annotate()
	}
	request, err := overrides.Create(ctx, c, ref.Name, v1alpha1.EffectKeep, until, reason)
	if overrides.IsRefused(err) {
		return annotate()
	}
	if err != nil {
		return time.Time{}, err
	}
	if mayPatch, _ := c.Env.Kube.MayOn(ctx, "patch", ref); mayPatch { // if in doubt, the Override has to do
		if expires, err := annotate(); err == nil {
			return expires, nil
		}
	}
	if err := request.AwaitAnswer(ctx, override.Cleanup); err != nil {
		return time.Time{}, err
	}
	return request.Until(), request.Shortfall()
}

// cleanupPoliciesFor returns those that the user can see. Few may see them all, and that must not stop an extension.
func cleanupPoliciesFor(ctx context.Context, c *cluster.Cluster, ref kube.Ref) Policies {
	var seen Policies
	for _, kind := range cleanup.PolicyKinds {
		if ref.ClusterScoped && !kind.ClusterScoped {
			continue
		}
		policies, err := policy.List[policy.Cleanup](ctx, c.Env.Kube, kind, kube.Query{Namespace: ref.Namespace})
		seen.Visible = append(seen.Visible, policies...)
		seen.SomeAreHidden = seen.SomeAreHidden || err != nil
	}
	seen.Warn = c.Warn
	return seen
}
