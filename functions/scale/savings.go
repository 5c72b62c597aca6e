package scale

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/functions/scale/sizing"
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
		replicas = w.freedPods()
		if replicas > 0 {
			replicas = min(replicas, int64(t.HPA.Original().Min))
		}
	case t.HPA != nil:
		if isStopped := w != nil && !w.ViaScale && w.Size.Max == 0; !isStopped {
			replicas = t.HPA.freedPods()
		}
	default:
		replicas = w.freedPods()
	}
	var each podRequests
	for _, o := range t.Members() {
		each = cmp.Or(each, o.requests)
	}
	return v1alpha1.Freed{Replicas: replicas, CPU: float64(replicas) * each.cores, MemoryGiB: float64(replicas) * each.gibibytes}
}

// freedPods leaves out what someone else has done since: as much as Upkeep has freed, and as is still free.
func (o *Object) freedPods() int64 {
	// A CronJob has no replicas, and a DaemonSet that sleeps does not say how many it would have.
	if !o.HasSaved || o.Measure.OnlySleeps() || o.damagedLabel != "" {
		return 0
	}
	if o.ViaScale {
		return podsAt(o.Saved) - podsAt(o.ResizedTo) // its size has not been read
	}
	original := podsAt(o.Original())
	return savings.NearerZero(original-podsAt(o.ResizedTo), original-podsAt(o.Size))
}

func podsAt(size sizing.Size) int64 {
	if size.Switch.Off {
		return 0
	}
	return int64(size.Min)
}

// Credited returns the one policy in whose savings the target counts, or nil.
func (t Target) Credited(now time.Time) *Policy {
	policies := t.LivePolicies()
	if len(policies) <= 1 {
		return cmp.Or(policies...)
	}
	if active, found := RuleInForce(t, policies, now); found {
		return active.author()
	}
	// After an edit no slot counts, but the last one has given the size.
	latest, _ := winner(rulesWithASlot(policies, isOrdinary))
	return cmp.Or(latest.Policy, policies[0])
}

// savingsUnder returns what the target frees for one of its policies, and when that last changed.
func (t Target) savingsUnder(p *Policy) savings.Change {
	// A change that this pass has not made is that of a deploy, a person, or a pass that crashed.
	change := savings.Change{At: instant.Latest(t.AppliedSlot(), t.wokenAfter(kube.LastWrite(p, "status")))}
	if freed := t.Freed(); freed.Replicas != 0 && t.Credited(p.now) == p {
		change.Freed = freed
	}
	return change
}

// wokenAfter returns when someone may have taken the target out of a rule's size, if that was after a time.
// Any other write says nothing of when the savings changed, and must not erase the hours since.
func (t Target) wokenAfter(recorded time.Time) time.Time {
	var last time.Time
	for _, o := range t.Objects() {
		isAsResized := o.freedPods() != 0 && (o.ViaScale || podsAt(o.Size) == podsAt(o.ResizedTo))
		if !isAsResized {
			last = instant.Latest(last, o.written)
		}
	}
	return instant.EarliestAfter(recorded, last)
}

// describeSavings changes the status only if what is freed has changed.
func (s *summary) describeSavings(status *v1alpha1.ScaleScheduleStatus) {
	p := s.policy
	if slices.ContainsFunc(slices.Concat(s.matches...), func(m Match) bool { return kube.IsUnavailable(m.Err) }) {
		return // some targets are missing only because their server has not answered
	}
	hasResized := !p.Spec.DryRun && slices.ContainsFunc(s.results, func(r result) bool { return r.change != "" })
	// A policy that has no savings yet starts to count at its next slot, since an idle pass writes nothing.
	isIdle := !hasResized && p.Status.ObservedGeneration == p.Generation && equality.Semantic.DeepEqual(status.Rules, p.Status.Rules)
	if status.Savings == nil && isIdle {
		return
	}
	change := savings.Change{Now: s.now, At: s.savings.At, Freed: savings.Rounded(s.savings.Freed)}
	if hasResized {
		change.At = s.now
	}
	if change.Freed != savings.CurrentOf(status.Savings).Freed {
		status.Savings = savings.Record(status.Savings, change)
	}
}
