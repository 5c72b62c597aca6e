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
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

func (t *tally) Status() reconcile.Status {
	p, deleted := t.policy, t.deleted
	status := reconcile.Status{
		Policy: p.Cleanup,
		Time:   t.now,
		Actions: slices.Concat(t.announcements(!policy.IsClusterWide(p)),
			deleted.outcomes(reconcile.Outcome{Name: "Deleted", Message: "deleted"})),
		ForTeams: t.forTeams,
		DryRun:   p.Spec.DryRun,
		Count:    func(changed policy.Policy) { countDeletions(p, deleted, &changed.(*policy.Cleanup).Status) },
		Describe: t.describe,
	}
	if !p.Spec.DryRun {
		fresh := newTally(p, t.now)
		t.deleted, t.announced, t.forTeams = fresh.deleted, fresh.announced, nil
	}
	return status
}

func (t *tally) announcements(isForTeam bool) []reconcile.Outcome {
	outcomes := t.announced.outcomes(reconcile.Outcome{Name: "Announced", Message: "will delete", Warning: true})
	if isForTeam && len(outcomes) > 0 {
		outcomes[0].Advice = t.howToExtend
	}
	return outcomes
}

// tellTeam is for the tally of one namespace, whose team cannot see a cluster policy's own outcomes.
func (t *tally) tellTeam(namespace string) {
	if !policy.IsClusterWide(t.policy) {
		return
	}
	for _, o := range t.announcements(true) {
		o.ForTeam = namespace
		t.forTeams = append(t.forTeams, o)
	}
}

// outcomes completes one whose message is only a verb, if anything was done.
func (d actionCounts) outcomes(o reconcile.Outcome) []reconcile.Outcome {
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
func (t *tally) describe(changed policy.Policy) reconcile.Finding {
	p, now := t.policy, t.now
	status := &changed.(*policy.Cleanup).Status
	before := reconcile.FaultOf(changed)
	writeCounts(p, *t, status)
	status.Upcoming = nil
	if len(p.Spec.Resources) > 0 || p.Spec.DryRun || status.Waiting > mostUpcoming {
		status.Upcoming = t.listUpcoming()
	}

	finding := reconcile.Finding{
		Ready:    health(p, *t),
		Tried:    len(t.faults) > 0,
		FailedIn: t.failedIn,
		// A write that failed is tried again only after the back-off, and the pass may not have got to it yet.
		FaultStands: reconcile.IsBackingOff(changed, now) || t.unfinished && reconcile.IsRetrying(changed),
		Warnings:    t.warnings,
		Next:        t.next,
	}
	if finding.Ready.Lasting && finding.FaultStands && reconcile.IsRetrying(changed) && finding.Ready.Reason == before.Reason {
		// Beside the entry's fault there is a write that has failed, and that this pass has not tried.
		finding.Ready = reconcile.Working(p.Spec.Switches)
	}
	if finding.Ready.Reason == verdict.ReasonKindUnavailable {
		finding.Next = instant.Earliest(finding.Next, nextLookForKind(status, now))
	}
	return finding
}

func countDeletions(p *verdict.Policy, deleted actionCounts, status *v1alpha1.CleanupPolicyStatus) {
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

func writeCounts(p *verdict.Policy, t tally, status *v1alpha1.CleanupPolicyStatus) {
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
	named := sets.New[schema.GroupKind]()
	for _, e := range p.Entries {
		named.Insert(e.Kind)
	}
	status.Waiting = 0
	status.ByKind = nil
	for _, kind := range slices.SortedFunc(maps.Keys(named), byName) {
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

func health(p *verdict.Policy, t tally) reconcile.Health {
	if p.Invalid != nil {
		return reconcile.Invalid(p.Invalid)
	}
	unavailable := sets.New[string]()
	for _, err := range t.obstacles {
		if _, isOfKind := errors.AsType[verdict.UnavailableKind](err); !isOfKind {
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
		h.Reason = verdict.ReasonTooMany
	case unavailable.Len() > 0:
		h.Reason = verdict.ReasonKindUnavailable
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
	if ready != nil && ready.Reason == verdict.ReasonKindUnavailable {
		since = ready.LastTransitionTime.UTC()
	}
	if now.Sub(since) >= lastPoll {
		return time.Time{}
	}
	return reconcile.NextPoll(since, now, lastPoll)
}

// mostUpcoming is how many deletions to come a status lists.
const mostUpcoming = 20

func (t *tally) listUpcoming() (list []v1alpha1.Deletion) {
	for _, u := range t.upcoming {
		if u.at.Year() <= 9999 { // a status can hold no later time
			list = append(list, v1alpha1.Deletion{Object: u.of.String(), Time: *instant.ToAPI(u.at), Reason: u.of.Why()})
		}
	}
	return list
}
