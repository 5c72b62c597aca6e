package target

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file says what a target frees, and which policy has the credit. Package savings keeps the account.

// Freed returns the replicas by which Upkeep holds the target below its original size, with their requests.
// Of an autoscaler only the minimum counts, since nobody knows what it would have done with the load.
func (t Target) Freed() v1alpha1.Freed {
	var replicas int64
	switch w := t.Workload; {
	case w != nil && w.HasSaved && t.HPA != nil:
		replicas = w.FreedPods()
		if replicas > 0 {
			replicas = min(replicas, int64(t.HPA.Original().Min))
		}
	case t.HPA != nil:
		if isStopped := w != nil && !w.ViaScale && w.Size.Max == 0; !isStopped {
			replicas = t.HPA.FreedPods()
		}
	default:
		replicas = w.FreedPods()
	}
	var each kinds.PodRequests
	for _, o := range t.Members() {
		each = cmp.Or(each, o.Requests)
	}
	return v1alpha1.Freed{Replicas: replicas, CPU: float64(replicas) * each.Cores, MemoryGiB: float64(replicas) * each.Gibibytes}
}

// Credited returns the one policy in whose savings the target counts, or nil.
func (t Target) Credited(now time.Time) *rules.Policy {
	policies := t.LivePolicies()
	if len(policies) <= 1 {
		return cmp.Or(policies...)
	}
	if active, found := RuleInForce(t, policies, now); found {
		return active.author()
	}
	// After an edit no slot counts, but the last one has given the size.
	latest, _ := winner(rulesWithASlot(policies, rules.IsOrdinary))
	return cmp.Or(latest.Policy, policies[0])
}

// SavingsUnder returns what the target frees for one of its policies, and when that last changed.
func (t Target) SavingsUnder(p *rules.Policy) savings.Change {
	// A change that this pass has not made is that of a deploy, a person, or a pass that crashed.
	change := savings.Change{At: instant.Latest(t.AppliedSlot(), t.wokenAfter(kube.LastWrite(p, "status")))}
	if freed := t.Freed(); freed.Replicas != 0 && t.Credited(p.Now) == p {
		change.Freed = freed
	}
	return change
}

// wokenAfter returns when someone may have taken the target out of a rule's size, if that was after a time.
// Any other write says nothing of when the savings changed, and must not erase the hours since.
func (t Target) wokenAfter(recorded time.Time) time.Time {
	var last time.Time
	for _, o := range t.Objects() {
		isAsResized := o.FreedPods() != 0 && (o.ViaScale || kinds.PodsAt(o.Size) == kinds.PodsAt(o.ResizedTo))
		if !isAsResized {
			last = instant.Latest(last, o.Written)
		}
	}
	return instant.EarliestAfter(recorded, last)
}

// UpdateSavings takes the sum of a policy's targets. It changes the status only if what is freed has changed.
func UpdateSavings(p *rules.Policy, status *v1alpha1.ScaleScheduleStatus, sum savings.Change, hasResized bool) {
	// A policy that has no savings yet starts to count at its next slot, since an idle pass writes nothing.
	isIdle := !hasResized && p.Status.ObservedGeneration == p.Generation && equality.Semantic.DeepEqual(status.Rules, p.Status.Rules)
	if status.Savings == nil && isIdle {
		return
	}
	change := savings.Change{Now: p.Now, At: sum.At, Freed: savings.Rounded(sum.Freed)}
	if hasResized {
		change.At = p.Now
	}
	if change.Freed != savings.CurrentOf(status.Savings).Freed {
		status.Savings = savings.Record(status.Savings, change)
	}
}
