package cleanup

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

const reasonKindUnavailable = "KindUnavailable"

// newStatus returns what to record for a policy. sawAll says that the pass has seen all of its objects.
func newStatus(p *Policy, t tally, sawAll bool, now time.Time) reconcile.Status {
	if !t.next.IsZero() {
		t.next = instant.Latest(t.next, batchUntil(t, p.Status.LastAction, now))
	}
	return reconcile.Status{
		Policy: p.Cleanup,
		Time:   now,
		Actions: slices.Concat(
			t.announced.outcomes(reconcile.Outcome{Name: "Announced", Message: "will delete", Warning: true}),
			t.deleted.outcomes(reconcile.Outcome{Name: "Deleted", Message: "deleted"}),
		),
		DryRun:  p.Spec.DryRun,
		Count:   func(changed policy.Policy) { countDeletions(p, t.deleted, &changed.(*policy.Cleanup).Status) },
		Busy:    t.busy,
		OwnNext: t.next,
		ScopeOf: func(changed policy.Policy) reconcile.Scope {
			withSpec := *changed.(*policy.Cleanup) // after a conflict it has none
			withSpec.Spec = p.Spec
			if scope := scopeOf(&withSpec); scope.IsPing() || withSpec.Status.NextTime.After(now) {
				return scope
			}
			return reconcile.NamespaceOf(p) // the Job is overdue, so the status has not told the whole story
		},
		Describe: func(changed policy.Policy) reconcile.Finding {
			// Another pass may have made the writes that this one could not, and stored newer counts than ours.
			isOvertaken := t.unfinished && changed.GetResourceVersion() != p.ResourceVersion
			return describe(p, t, sawAll && !isOvertaken, changed.(*policy.Cleanup), now)
		},
	}
}

// outcomes completes one whose message is only a verb, if there are any deeds.
func (d deeds) outcomes(o reconcile.Outcome) []reconcile.Outcome {
	if o.Count = d.total(); o.Count == 0 {
		return nil
	}
	var counts []string
	for _, kind := range slices.SortedFunc(maps.Keys(d.byKind), byName) {
		counts = append(counts, wording.Count(d.byKind[kind], kind.Kind))
	}
	o.Message += fmt.Sprintf(" %s: %s", strings.Join(counts, ", "), strings.Join(d.examples, "; "))
	if more := o.Count - len(d.examples); more > 0 {
		o.Message += fmt.Sprintf("; and %d more", more)
	}
	return []reconcile.Outcome{o}
}

func byName(a, b schema.GroupKind) int {
	return strings.Compare(a.String(), b.String())
}

// describe puts what the pass found and did into the status of changed.
func describe(p *Policy, t tally, sawAll bool, changed *policy.Cleanup, now time.Time) reconcile.Finding {
	status := &changed.Status
	before := reconcile.FaultOf(changed)
	if !sawAll && before.Reason == reasonTooMany {
		// Those that it has seen may look as if they were waiting, only because it could not count the rest.
		t.byKind = map[schema.GroupKind]standing{}
	}
	if !sawAll && isNextToGo(t.expired, status, now) {
		takeOffExpired(status)
		t.next = instant.OrZero(status.NextTime)
	}
	if !sawAll {
		t = t.onTopOf(status)
	}
	writeCounts(p, t, status)
	updateUpcoming(p, t, sawAll, status)

	// A write that failed is tried again only after the back-off, and only by a pass that sees its object.
	mayHaveSkippedIt := (!sawAll || t.busy) && reconcile.IsRetrying(changed)
	finding := reconcile.Finding{
		Ready:       health(p, t),
		Tried:       len(t.faults) > 0,
		FailedIn:    t.failedIn,
		FaultStands: reconcile.IsBackingOff(changed, now) || mayHaveSkippedIt,
		Warnings:    t.warnings,
		Next:        t.next,
	}
	if isOfWholeEntry := before.Reason == reasonTooMany || before.Reason == reasonKindUnavailable; isOfWholeEntry && !sawAll {
		// Only a pass that sees all of an entry's objects can say that this has ended.
		finding.FaultStands = true
		if finding.Ready.Reason == before.Reason {
			finding.Ready.Message = before.Message
		}
	}
	if finding.Ready.Lasting && finding.FaultStands && reconcile.IsRetrying(changed) && finding.Ready.Reason == before.Reason {
		// Beside the entry's fault there is a write that has failed, and that this pass has not tried.
		finding.Ready = reconcile.Working(p.Spec.Switches)
	}
	if finding.Ready.Reason == reasonKindUnavailable {
		finding.Next = instant.Earliest(finding.Next, nextLookForKind(status, now))
	}
	return finding
}

func countDeletions(p *Policy, deleted deeds, status *v1alpha1.CleanupPolicyStatus) {
	if p.Spec.DryRun {
		return
	}
	status.Deleted += int64(deleted.total())
	if len(p.Spec.Resources) == 0 {
		return
	}
	for kind, count := range deleted.byKind {
		i := slices.IndexFunc(status.ByKind, func(c v1alpha1.KindCounts) bool { return c.Group == kind.Group && c.Kind == kind.Kind })
		if i < 0 {
			i = len(status.ByKind)
			status.ByKind = append(status.ByKind, v1alpha1.KindCounts{Group: kind.Group, Kind: kind.Kind})
		}
		status.ByKind[i].Deleted += int64(count)
	}
}

func writeCounts(p *Policy, t tally, status *v1alpha1.CleanupPolicyStatus) {
	status.Kept = 0
	status.KeptBy = nil
	for _, reason := range slices.Sorted(maps.Keys(t.kept)) {
		status.Kept += t.kept[reason].Count
		status.KeptBy = append(status.KeptBy, t.kept[reason])
	}

	deleted := map[schema.GroupKind]int64{}
	for _, counts := range status.ByKind {
		deleted[schema.GroupKind{Group: counts.Group, Kind: counts.Kind}] = counts.Deleted
	}
	kinds := sets.New[schema.GroupKind]()
	for _, e := range p.Entries {
		kinds.Insert(e.Kind)
	}
	status.Waiting = 0
	status.ByKind = nil
	for _, kind := range slices.SortedFunc(maps.Keys(kinds), byName) {
		counts := t.byKind[kind]
		status.Waiting += counts.waiting
		status.ByKind = append(status.ByKind, v1alpha1.KindCounts{
			Group:     kind.Group,
			Kind:      kind.Kind,
			Deleted:   deleted[kind],
			Waiting:   counts.waiting,
			Announced: counts.announced,
			Kept:      counts.kept,
		})
	}
	if len(p.Spec.Resources) == 0 {
		status.ByKind = nil // the totals say it all
	}
}

func health(p *Policy, t tally) reconcile.Health {
	if p.Invalid != nil {
		return reconcile.Invalid(p.Invalid)
	}
	unavailable := sets.New[string]()
	for _, err := range t.obstacles {
		if _, isOfKind := errors.AsType[unavailableKind](err); !isOfKind {
			return reconcile.Invalid(err)
		}
		unavailable.Insert(err.Error())
	}
	// The first two need someone to act, so they start no back-off, which would delay the other entries' work.
	h := reconcile.Health{
		Message: wording.FirstFew(slices.Concat(sets.List(t.tooMany), sets.List(unavailable), t.faults), "; "),
		Lasting: len(t.faults) == 0,
	}
	switch {
	case t.tooMany.Len() > 0:
		h.Reason = reasonTooMany
	case unavailable.Len() > 0:
		h.Reason = reasonKindUnavailable
	case t.failedToDelete:
		h.Reason = "DeleteFailed"
	case len(t.faults) > 0:
		h.Reason = "AnnounceFailed"
	default:
		return reconcile.Working(p.Spec.Switches)
	}
	return h
}

// nextLookForKind is soon at first, since a grant often follows the message that asks for it, and then left to the heartbeat.
func nextLookForKind(status *v1alpha1.CleanupPolicyStatus, now time.Time) time.Time {
	since := now.Truncate(time.Second)
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && ready.Reason == reasonKindUnavailable {
		since = ready.LastTransitionTime.UTC()
	}
	if now.Sub(since) >= lastPoll {
		return time.Time{}
	}
	return reconcile.NextPoll(since, now, lastPoll)
}

// onTopOf is for a pass that saw only some of the objects. It cannot tell which of those
// the status has counted before, so it raises no count past what it saw itself.
func (t tally) onTopOf(status *v1alpha1.CleanupPolicyStatus) tally {
	t.kept = maps.Clone(t.kept)
	for _, old := range status.KeptBy {
		if old.Count >= t.kept[old.Reason].Count {
			t.kept[old.Reason] = old
		}
	}
	before := status.ByKind
	if len(before) == 0 {
		before = []v1alpha1.KindCounts{{Group: kube.Jobs.Group, Kind: kube.Jobs.Kind, Waiting: status.Waiting, Kept: status.Kept}}
	}
	t.byKind = maps.Clone(t.byKind)
	for _, old := range before {
		kind := schema.GroupKind{Group: old.Group, Kind: old.Kind}
		seen := t.byKind[kind]
		t.byKind[kind] = standing{max(seen.waiting, old.Waiting), max(seen.announced, old.Announced), max(seen.kept, old.Kept)}
	}
	t.warnings = slices.Concat(t.warnings, status.Warnings)
	t.next = joinPlannedSweep(t.next, status)
	return t
}
