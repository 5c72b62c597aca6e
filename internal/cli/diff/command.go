// Package diff is the command `diff`, which plans the cluster with and without the policies in some files.
package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/plan"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/wording"
)

type flags struct {
	files  []string
	length string
	check  bool
}

// NewCommand returns `upkeep diff`.
func NewCommand(p *program.Program) *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "diff -f FILE [--check]",
		Short: "Show what would be different if the files were applied",
		Long: "Plan the cluster with and without the policies in the files, and print only what differs: " +
			"workloads gained and lost, sizes, and each backup or object that would go sooner. It writes nothing.",
		Example: "  upkeep diff -f backups.yaml\n  kustomize build . | upkeep diff -f - --check",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return program.UntilInterrupted(cmd.Context(), func() error { return run(cmd.Context(), p, f) })
		},
	}
	program.AddFilenameFlag(cmd, &f.files)
	_ = cmd.MarkFlagRequired("filename") // the flag exists
	cmd.Flags().StringVar(&f.length, "for", "35d", "how far to look")
	cmd.Flags().BoolVar(&f.check, "check", false, "exit with 1 if a backup or an object would go sooner")
	return cmd
}

func run(ctx context.Context, p *program.Program, f flags) error {
	length, err := plan.ParseLength(f.length)
	if err != nil {
		return err
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	now := c.Env.Now().Truncate(time.Second)
	c.Env.Now = func() time.Time { return now }
	objects, err := plan.ReadObjects(p, f.files, now, cmp.Or(c.Namespace, metav1.NamespaceDefault))
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		p.Warn("found no policies")
	}

	changes := []Change{} // never nil, so that JSON has an empty array in place of null
	var errs []error
	for _, namespace := range namespacesOf(objects, p.Connection.Namespace()) {
		c.Namespace = namespace
		before, after, err := planBoth(ctx, c, objects, length)
		if err != nil {
			return err
		}
		changes = append(changes, Compare(before, after)...)
		errs = append(errs, reportNotes(p, before, after)...)
	}
	errs = append(errs, p.PrintResult(changes, func() { write(p.Stdout, changes, f.length) }))
	if sooner := count(changes, GoesSooner); f.check && sooner > 0 {
		errs = append(errs, fmt.Errorf("%s would go sooner", wording.Count(sooner, "object")))
	}
	return errors.Join(errs...)
}

// namespacesOf returns those to plan. A cluster-wide object needs all, unless -n names one.
func namespacesOf(objects []*manifest.Object, flag string) []string {
	namespaces := sets.New[string]()
	for _, o := range objects {
		namespaces.Insert(cmp.Or(o.GetNamespace(), flag))
	}
	if namespaces.Has(metav1.NamespaceAll) {
		return []string{metav1.NamespaceAll}
	}
	return sets.List(namespaces)
}

func planBoth(
	ctx context.Context, c *cluster.Cluster, objects []*manifest.Object, length time.Duration,
) (before, after *forecast.Forecast, _ error) {
	drafts, err := draftsOf(ctx, c, objects)
	if err != nil {
		return nil, nil, err
	}
	supposing := *c
	supposing.Env.Kube = c.Env.Kube.WithDrafts(drafts)
	if before, err = plan.OfCluster(ctx, c, "", length); err == nil {
		after, err = plan.OfCluster(ctx, &supposing, "", length)
	}
	return before, after, err
}

// reportNotes warns of the notes that are new, and returns the faults because of which some deletions are not known.
func reportNotes(p *program.Program, before, after *forecast.Forecast) (faults []error) {
	for _, part := range after.Policies {
		i := slices.IndexFunc(before.Policies, func(old *forecast.Policy) bool { return old.Ref == part.Ref })
		for _, note := range part.Notes {
			if i < 0 || !slices.Contains(before.Policies[i].Notes, note) {
				p.Warn("%s: %s", part.Ref, note)
			}
		}
		for _, fault := range part.Faults {
			faults = append(faults, fmt.Errorf("what %s would delete is not known: %w", part.Ref, fault))
		}
	}
	return faults
}

func count(changes []Change, kind string) (n int) {
	for _, c := range changes {
		if c.Change == kind {
			n++
		}
	}
	return n
}

func write(out *terminal.Writer, changes []Change, length string) {
	if len(changes) == 0 {
		out.Line("nothing would differ in the next %s", length)
	}
	for _, kind := range inOrder {
		n := count(changes, kind.name)
		if n == 0 {
			continue
		}
		out.Styled(terminal.Bold, "%s (%d)", kind.heading, n)
		var rows [][]string
		for _, c := range changes {
			if c.Change == kind.name {
				rows = append(rows, []string{"", c.String(), c.Message})
			}
		}
		out.Table(rows)
	}
}
