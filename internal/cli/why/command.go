// Package why is the command `why`, which says how one object came to be as it is, and what comes next.
package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// A Report is the result of why. docs/reference/cli.md promises these fields.
type Report struct {
	program.ID
	// Answers has one for each function that has to do with the object.
	Answers []Answer `json:"answers"`
}

// An Answer is what one function has to say of an object.
type Answer struct {
	// State goes on from the object's name, as in "is asleep".
	State string `json:"state"`
	Cause string `json:"cause,omitempty"`
	Next  string `json:"next,omitempty"`
	// NextTime is when Next happens, if that is known.
	NextTime time.Time `json:"nextTime,omitzero"`
	Command  string    `json:"command,omitempty"`
}

// NewCommand returns `upkeep why`.
func NewCommand(p *program.Program) *cobra.Command {
	return &cobra.Command{
		Use:     "why KIND/NAME",
		Short:   "Say why an object is as it is, what comes next, and how to change that",
		Long:    "Explain a workload, a Job, a Namespace, a PersistentVolumeClaim, a backup, or any object that expires.",
		Example: "  upkeep why deploy/web -n dev-a\n  upkeep why namespace/preview-42",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, names []string) error { return run(cmd.Context(), p, names[0]) },
	}
}

func run(ctx context.Context, p *program.Program, name string) error {
	c, refs, err := p.ConnectTo(ctx, []string{name})
	if err != nil {
		return err
	}
	report, err := Explain(ctx, c, refs[0])
	if err != nil {
		return err
	}
	return p.PrintResult(report, func() {
		for _, a := range report.Answers {
			p.Stdout.Styled(terminal.Bold, "%s %s", report.ID, a.State)
			if !a.NextTime.IsZero() {
				a.Next = fmt.Sprintf("%s (%s): %s", instant.Format(a.NextTime), wording.Relative(a.NextTime, c.Env.Now()), a.Next)
			}
			rows := [][]string{{"", "because", a.Cause}, {"", "next", a.Next}, {"", "to change that", a.Command}}
			p.Stdout.Table(slices.DeleteFunc(rows, func(row []string) bool { return row[2] == "" }))
		}
	})
}

// A question is one object, and the cluster as its user may see it.
type question struct {
	*cluster.Cluster
	ref    kube.Ref
	object *kube.Metadata
	now    time.Time
}

// Explain reads only the object's own namespace.
func Explain(ctx context.Context, c *cluster.Cluster, ref kube.Ref) (*Report, error) {
	object, err := kube.Get[kube.Metadata](ctx, c.Env.Kube, ref)
	if err != nil {
		return nil, err
	}
	// Each answer says for itself what the user cannot see.
	quiet := c.Quiet()
	quiet.Namespace = cmp.Or(ref.Namespace, ref.Name)
	q := question{Cluster: quiet, ref: ref, object: object, now: c.Env.Now().Truncate(time.Second)}

	report := &Report{ID: program.IDOf(ref)}
	for _, ask := range []func(context.Context) ([]Answer, error){q.ofWorkload, q.ofBackup, q.ofData, q.ofOverrides} {
		answers, err := ask(ctx)
		if err != nil {
			return nil, err
		}
		report.Answers = append(report.Answers, answers...)
	}
	// That nothing is to delete it is worth saying only where that is the question.
	expiry, err := q.ofExpiry(ctx, len(report.Answers) == 0 || ref.Resource == kube.Namespaces || ref.Resource == kube.PVCs)
	report.Answers = append(report.Answers, expiry...)
	return report, err
}

// name is the object's, as commands take it.
func (q question) name() string {
	return strings.ToLower(q.ref.GroupKind().String()) + "/" + q.ref.Name
}
