package extend

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

type extendResult struct {
	program.ID
	Expires time.Time `json:"expires"`
}

// NewCommand returns `upkeep extend`.
func NewCommand(p *program.Program) *cobra.Command {
	var length string
	cmd := &cobra.Command{
		Use:   "extend KIND/NAME... --for 3d",
		Short: "Put off the deletion of objects that expire",
		Long: "Keep objects from cleanup for at least that long, starting now. " +
			"It never brings a deletion forward, and an announced one is announced again.",
		Example: "  upkeep extend namespace/preview-42 --for 3d\n  upkeep extend pvc/scratch pod/failed-build -n ci --for 12h",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return Run(cmd.Context(), p, names, length)
		},
	}
	cmd.Flags().StringVar(&length, "for", "1d", "how long")
	return cmd
}

// Run keeps the named objects for as long as --for says.
func Run(ctx context.Context, p *program.Program, names []string, forFlag string) error {
	length, err := program.ParseFor(forFlag)
	if err != nil {
		return err
	}
	if p.Connection.AllNamespaces {
		return program.UsageError("a name goes with one namespace, not with -A")
	}
	for _, name := range names {
		if kind, object, _ := strings.Cut(name, "/"); kind == "" || object == "" {
			return program.UsageError("%q is not KIND/NAME; write it like namespace/preview-42", name)
		}
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	refs, err := resolve(ctx, c.Env.Kube, c.Namespace, names)
	if err != nil {
		return err
	}

	until := instant.RoundUp(time.Now().Add(length))
	results := []extendResult{}
	var errs []error
	for _, ref := range refs {
		expires, err := keepUntil(ctx, c.Env, ref, until, cleanupPoliciesFor(ctx, c, ref))
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", ref, err))
			continue
		}
		results = append(results, extendResult{ID: program.IDOf(ref), Expires: expires})
	}
	printErr := p.PrintResult(results, func() {
		for _, result := range results {
			p.Stdout.Line("%s stays until at least %s", result.ID, instant.Format(result.Expires))
		}
	})
	return errors.Join(append(errs, printErr)...)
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
