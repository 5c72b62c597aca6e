package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	human "k8s.io/apimachinery/pkg/util/duration"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// overdue is how far past nextTime a policy may be before it is clear that nothing is running it.
const overdue = 5 * time.Minute

// anyPolicy is what all kinds have in common.
type anyPolicy struct {
	metav1.PartialObjectMetadata
	Status v1alpha1.PolicyStatus `json:"status"`
}

func (p *anyPolicy) Common() *v1alpha1.PolicyStatus { return &p.Status }

// overview is the output of status. docs/cli.md promises these fields.
type overview struct {
	Policies []policyState `json:"policies"`
	Stranded []stranded    `json:"stranded"`
}

type named struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func nameOf(ref kube.Ref) named { return named{ref.Kind, ref.Namespace, ref.Name} }

func (n named) String() string { return kube.Resource{Kind: n.Kind}.Ref(n.Namespace, n.Name).String() }

type policyState struct {
	named
	Healthy    bool             `json:"healthy"`
	Reason     string           `json:"reason"`
	Message    string           `json:"message"`
	Warnings   []string         `json:"warnings,omitempty"`
	LastAction *v1alpha1.Action `json:"lastAction,omitempty"`
	NextTime   *metav1.Time     `json:"nextTime,omitempty"`
}

type stranded struct {
	named
	Original string `json:"original"`
}

func (s *session) statusCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each policy's health, last action and next, and workloads left resized",
		Example: "  upkeep status -A\n  upkeep status -n shop --check",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o, now, err := s.overview(cmd.Context())
			if err != nil {
				return err
			}
			if err = s.print(o, func() { s.writeOverview(o, now) }); check && (len(o.Stranded) > 0 || slices.ContainsFunc(o.Policies, func(p policyState) bool { return !p.Healthy })) {
				return errors.New("not all is well")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if a policy is unhealthy, or a workload is left resized")
	return cmd
}

func (s *session) overview(ctx context.Context) (o overview, now time.Time, err error) {
	env, err := s.connect(ctx)
	if err != nil {
		return o, now, err
	}
	policies, err := list[anyPolicy](ctx, s, env.Kube, policy.Kinds...)
	if apierrors.IsNotFound(err) {
		s.warn("%v", err) // workloads may be left resized all the same
	} else if err != nil {
		return o, now, err
	}
	o, now = overview{[]policyState{}, []stranded{}}, env.Now()
	for _, p := range policies {
		h := healthOf(p, now)
		o.Policies = append(o.Policies, policyState{nameOf(policy.Ref(p)), h.OK, h.Reason, h.Message, p.Status.Warnings, p.Status.LastAction, p.Status.NextTime})
	}
	workloads, err := s.workloads(ctx, env)
	for _, w := range workloads {
		if w.Original() != "" && !w.Governed {
			o.Stranded = append(o.Stranded, stranded{nameOf(w.Ref()), w.Original()})
		}
	}
	return o, now, err
}

func healthOf(p *anyPolicy, now time.Time) policy.Health {
	ready, fresh := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady), meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionFresh)
	switch next := instant.OrZero(p.Status.NextTime); {
	case ready == nil || p.Status.ObservedGeneration != p.Generation:
		return policy.Health{Reason: "Unseen", Message: "Upkeep has not seen this spec yet; if that lasts, check that it is running"}
	case !next.IsZero() && now.Sub(next) > overdue:
		return policy.Health{Reason: "Overdue", Message: "its work was due at " + instant.Format(next) + "; check that Upkeep is running"}
	case ready.Status == metav1.ConditionTrue && fresh != nil && fresh.Status == metav1.ConditionFalse:
		return policy.Health{Reason: fresh.Reason, Message: fresh.Message}
	}
	return policy.Health{OK: ready.Status == metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message}
}

func (s *session) writeOverview(o overview, now time.Time) {
	rows := [][]string{{"POLICY", "HEALTH", "NEXT", "LAST"}}
	for _, p := range o.Policies {
		next, last := "-", "-"
		if p.NextTime != nil {
			next = relative(p.NextTime.Sub(now))
		}
		if p.LastAction != nil {
			last = fmt.Sprintf("%s: %.100s", relative(p.LastAction.Time.Sub(now)), p.LastAction.Message)
		}
		rows = append(rows, []string{p.String(), p.Reason, next, last})
	}
	if len(o.Policies) == 0 {
		rows = [][]string{{"no policies in " + cmp.Or(s.namespace, "any namespace")}}
	}
	s.out.Table(rows)
	for _, p := range o.Policies {
		if !p.Healthy {
			s.out.Styled(terminal.Red, "%s: %s", p, p.Message)
		}
		for _, w := range p.Warnings {
			s.out.Styled(terminal.Yellow, "%s: %s", p, w)
		}
	}
	for _, w := range o.Stranded {
		s.out.Styled(terminal.Red, "%s is left resized, with no policy in force; to get back %s: upkeep restore -n %s %s/%s", w, w.Original, w.Namespace, strings.ToLower(w.Kind), w.Name)
	}
}

func relative(d time.Duration) string {
	if d < 0 {
		return human.HumanDuration(-d) + " ago"
	}
	return "in " + human.HumanDuration(d)
}
