package status

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// overdueAfter is how far past nextTime a policy may be before it is clear that nothing is running it.
const overdueAfter = 5 * time.Minute

// Policy holds what the report needs of a policy of any kind.
type Policy struct {
	metav1.PartialObjectMetadata
	Status struct {
		v1alpha1.PolicyStatus
		KeptBy []v1alpha1.KeptJobs   `json:"keptBy"`
		ByKind []v1alpha1.KindCounts `json:"byKind"`
	} `json:"status"`
}

// Common implements policy.Policy.
func (p *Policy) Common() *v1alpha1.PolicyStatus {
	return &p.Status.PolicyStatus
}

func (r *Report) addPolicy(p *Policy) {
	id := program.IDOf(policy.Ref(p))
	health := healthOf(p, r.ReadAt)
	r.Policies = append(r.Policies, PolicyReport{
		ID:         id,
		Healthy:    health.OK,
		Reason:     health.Reason,
		Message:    health.Message,
		Warnings:   p.Status.Warnings,
		LastAction: p.Status.LastAction,
		NextTime:   p.Status.NextTime,
		History:    p.Status.History,
	})
	noun := "Job"
	for _, counts := range p.Status.ByKind {
		noun = "object"
		if counts.Announced > 0 {
			r.addNote(id, "has announced the deletion of %s; upkeep plan lists them", wording.Count(counts.Announced, counts.Kind))
		}
	}
	for _, kept := range p.Status.KeptBy {
		if kept.Reason != "KeepLast" { // those are what the policy asks for
			r.addNote(id, "keeps %s as %s: %s", wording.Count(kept.Count, noun), kept.Reason, kept.Example)
		}
	}
}

// healthOf does not trust the Ready condition alone, since that stays as it is when Upkeep stops running.
func healthOf(p *Policy, now time.Time) reconcile.Health {
	ready := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady)
	specIsObserved := ready != nil && p.Status.ObservedGeneration == p.Generation
	if !specIsObserved {
		return reconcile.Health{
			Reason:  "Unseen",
			Message: "Upkeep has not seen this spec yet; if that lasts, check that it is running",
		}
	}

	next := instant.OrZero(p.Status.NextTime)
	overdue := !next.IsZero() && now.Sub(next) > overdueAfter
	if overdue {
		return reconcile.Health{
			Reason:  "Overdue",
			Message: "its work was due at " + instant.Format(next) + "; check that Upkeep is running",
		}
	}

	isReady := ready.Status == metav1.ConditionTrue
	for _, aboutBackups := range []string{v1alpha1.ConditionFresh, v1alpha1.ConditionBackedUp, v1alpha1.ConditionVerified} {
		condition := meta.FindStatusCondition(p.Status.Conditions, aboutBackups)
		if isReady && condition != nil && condition.Status == metav1.ConditionFalse {
			return reconcile.Health{Reason: condition.Reason, Message: condition.Message}
		}
	}
	return reconcile.Health{OK: isReady, Reason: ready.Reason, Message: ready.Message}
}
