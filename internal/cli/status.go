package cli

import (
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
	kduration "k8s.io/apimachinery/pkg/util/duration"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// overdueAfter is how far past nextTime a policy may be before it is clear that nothing is running it.
const overdueAfter = 5 * time.Minute

// anyPolicy holds the fields that policies of all kinds have.
type anyPolicy struct {
	metav1.PartialObjectMetadata
	Status v1alpha1.PolicyStatus `json:"status"`
}

// Common implements policy.Policy.
func (p *anyPolicy) Common() *v1alpha1.PolicyStatus {
	return &p.Status
}

// statusReport is the result of status. docs/cli.md promises these fields.
type statusReport struct {
	Policies []policyReport     `json:"policies"`
	Stranded []strandedWorkload `json:"stranded"`

	readAt time.Time
}

type policyReport struct {
	objectID
	Healthy    bool             `json:"healthy"`
	Reason     string           `json:"reason"`
	Message    string           `json:"message"`
	Warnings   []string         `json:"warnings,omitempty"`
	LastAction *v1alpha1.Action `json:"lastAction,omitempty"`
	NextTime   *metav1.Time     `json:"nextTime,omitempty"`
}

// A strandedWorkload is left resized, with no policy in force that would restore it.
type strandedWorkload struct {
	objectID
	Original string `json:"original"`
}

func (r *statusReport) allIsWell() bool {
	anyUnhealthy := slices.ContainsFunc(r.Policies, func(p policyReport) bool { return !p.Healthy })
	return !anyUnhealthy && len(r.Stranded) == 0
}

func (p *program) statusCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each policy's health, last action and next, and workloads left resized",
		Example: "  upkeep status -A\n  upkeep status -n shop --check",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.status(cmd.Context(), check)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if a policy is unhealthy, or a workload is left resized")
	return cmd
}

func (p *program) status(ctx context.Context, check bool) error {
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	report, err := c.statusReport(ctx)
	if err != nil {
		return err
	}
	printErr := p.printResult(report, func() {
		if len(report.Policies) == 0 {
			p.stdout.Line("no policies in %s", c.namespaceInWords())
		} else {
			p.printPolicyTable(report)
		}
		p.printProblems(report)
	})
	if check && !report.allIsWell() {
		return errors.New("not all is well")
	}
	return printErr
}

func (c *cluster) statusReport(ctx context.Context) (*statusReport, error) {
	policies, err := listPolicies[anyPolicy](ctx, c, policy.Kinds...)
	if apierrors.IsNotFound(err) {
		// The CRDs are gone, but the policies that went with them may have left workloads resized.
		c.warn("%v", err)
	} else if err != nil {
		return nil, err
	}
	// The slices are never nil, so that JSON has empty arrays in place of null.
	report := &statusReport{Policies: []policyReport{}, Stranded: []strandedWorkload{}, readAt: c.env.Now()}
	for _, stored := range policies {
		p := stored.Object
		health := healthOf(p, report.readAt)
		report.Policies = append(report.Policies, policyReport{
			objectID:   idOfRef(policy.Ref(p)),
			Healthy:    health.OK,
			Reason:     health.Reason,
			Message:    health.Message,
			Warnings:   p.Status.Warnings,
			LastAction: p.Status.LastAction,
			NextTime:   p.Status.NextTime,
		})
	}

	workloads, err := c.workloads(ctx)
	if err != nil {
		return nil, err
	}
	for _, workload := range workloads {
		if isResized(workload) && !workload.HasPolicy {
			stranded := strandedWorkload{objectID: idOfRef(workload.Ref()), Original: workload.Original()}
			report.Stranded = append(report.Stranded, stranded)
		}
	}
	return report, nil
}

// healthOf does not trust the Ready condition alone, since that stays as it is when Upkeep stops running.
func healthOf(p *anyPolicy, now time.Time) pass.Health {
	ready := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady)
	specIsObserved := ready != nil && p.Status.ObservedGeneration == p.Generation
	if !specIsObserved {
		return pass.Health{
			Reason:  "Unseen",
			Message: "Upkeep has not seen this spec yet; if that lasts, check that it is running",
		}
	}

	next := instant.OrZero(p.Status.NextTime)
	overdue := !next.IsZero() && now.Sub(next) > overdueAfter
	if overdue {
		return pass.Health{
			Reason:  "Overdue",
			Message: "its work was due at " + instant.Format(next) + "; check that Upkeep is running",
		}
	}

	isReady := ready.Status == metav1.ConditionTrue
	fresh := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionFresh)
	backupIsStale := fresh != nil && fresh.Status == metav1.ConditionFalse
	if isReady && backupIsStale {
		return pass.Health{Reason: fresh.Reason, Message: fresh.Message}
	}
	return pass.Health{OK: isReady, Reason: ready.Reason, Message: ready.Message}
}

func (p *program) printPolicyTable(report *statusReport) {
	rows := [][]string{{"POLICY", "HEALTH", "NEXT", "LAST"}}
	for _, entry := range report.Policies {
		next := "-"
		if entry.NextTime != nil {
			next = relativeTime(entry.NextTime.Time, report.readAt)
		}
		last := "-"
		if action := entry.LastAction; action != nil {
			last = fmt.Sprintf("%s: %.100s", relativeTime(action.Time.Time, report.readAt), action.Message)
		}
		rows = append(rows, []string{entry.String(), entry.Reason, next, last})
	}
	p.stdout.Table(rows)
}

func (p *program) printProblems(report *statusReport) {
	for _, entry := range report.Policies {
		if !entry.Healthy {
			p.stdout.Styled(terminal.Red, "%s: %s", entry.objectID, entry.Message)
		}
		for _, warning := range entry.Warnings {
			p.stdout.Styled(terminal.Yellow, "%s: %s", entry.objectID, warning)
		}
	}
	for _, workload := range report.Stranded {
		kind := strings.ToLower(workload.Kind)
		command := fmt.Sprintf("upkeep restore -n %s %s/%s", workload.Namespace, kind, workload.Name)
		p.stdout.Styled(terminal.Red, "%s is left resized, with no policy in force; to get back %s: %s",
			workload.objectID, workload.Original, command)
	}
}

// relativeTime writes a time like "in 3h" or "5m ago".
func relativeTime(t, now time.Time) string {
	if t.Before(now) {
		return kduration.HumanDuration(now.Sub(t)) + " ago"
	}
	return "in " + kduration.HumanDuration(t.Sub(now))
}
