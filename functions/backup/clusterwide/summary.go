package clusterwide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/wording"
)

// ReasonWriteFailed is that of a namespace whose schedule the server refuses.
const ReasonWriteFailed = "ScheduleRefused"

// A Summary is how a policy is doing in some namespaces. It implements reconcile.Summary.
type Summary struct {
	policy    *Policy
	now       time.Time
	schedules int32
	failures  []v1alpha1.NamespaceFailure
	// changes are the writes that no status has had yet.
	changes []string
}

// NewSummary returns that of no namespace.
func (p *Policy) NewSummary(now time.Time) *Summary {
	return &Summary{policy: p, now: now}
}

// Note adds one namespace. change, unless empty, says what was written there.
func (s *Summary) Note(d Decision, change string) {
	if d.IsKept {
		s.schedules++
	}
	if d.Failure != nil {
		s.failures = append(s.failures, *d.Failure)
	}
	if change != "" {
		s.changes = append(s.changes, change)
	}
}

// IsNewsOf reports whether the policy's status lacks what was noted of that one namespace.
func (s *Summary) IsNewsOf(namespace string) bool {
	status := s.policy.Status
	i := slices.IndexFunc(status.Failures, func(f v1alpha1.NamespaceFailure) bool { return f.Namespace == namespace })
	switch {
	case len(s.changes) > 0 && !s.policy.Spec.DryRun:
		return true
	case i >= 0:
		return len(s.failures) == 0 || s.failures[0] != status.Failures[i]
	}
	mayBeAmongTheRest := int(status.Failed) > len(status.Failures)
	return len(s.failures) > 0 && !mayBeAmongTheRest
}

// Policy implements reconcile.Summary.
func (s *Summary) Policy() policy.Policy {
	return s.policy.ClusterBackupSchedule
}

// Add implements reconcile.Summary.
func (s *Summary) Add(other reconcile.Summary) {
	more := other.(*Summary)
	s.schedules += more.schedules
	s.failures = append(s.failures, more.failures...)
	s.changes = append(s.changes, more.changes...)
}

// Status implements reconcile.Summary.
func (s *Summary) Status() reconcile.Status {
	status := reconcile.Status{Policy: s.Policy(), Time: s.now, DryRun: s.policy.Spec.DryRun, Describe: s.describe}
	if len(s.changes) > 0 {
		message := wording.FirstFew(slices.Sorted(slices.Values(s.changes)), ", ")
		status.Actions = []reconcile.Outcome{{Name: "Configured", Count: len(s.changes), Message: message}}
	}
	if !status.DryRun {
		s.changes = nil
	}
	return status
}

func (s *Summary) describe(changed policy.Policy) reconcile.Finding {
	status := &changed.(*v1alpha1.ClusterBackupSchedule).Status
	slices.SortFunc(s.failures, func(a, b v1alpha1.NamespaceFailure) int { return cmp.Compare(a.Namespace, b.Namespace) })
	status.Schedules, status.Failed = s.schedules, int32(len(s.failures))
	status.Failures = s.failures[:min(len(s.failures), wording.Few)]

	finding := reconcile.Finding{Ready: reconcile.Working(s.policy.Spec.Switches)}
	for _, f := range s.failures {
		if f.Reason == ReasonWriteFailed {
			finding.FailedIn = append(finding.FailedIn, f.Namespace)
		}
	}
	switch {
	case s.policy.Invalid != nil:
		finding.Ready = reconcile.Invalid(s.policy.Invalid)
	case len(s.failures) > 0:
		first := s.failures[0]
		message := fmt.Sprintf("namespace %s: %s", first.Namespace, first.Message)
		if len(s.failures) > 1 {
			message = fmt.Sprintf("%d namespaces are failing; the first is %s", len(s.failures), message)
		}
		// A schedule retries its own work.
		finding.Ready = reconcile.Health{Reason: first.Reason, Message: message, Lasting: len(finding.FailedIn) == 0}
	case s.schedules == 0 && !s.policy.Spec.Suspend:
		finding.Warnings = []string{"no namespace that it selects has anything to back up"}
	}
	return finding
}
