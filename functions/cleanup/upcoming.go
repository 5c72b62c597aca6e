package cleanup

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file keeps status.upcoming, with which one Job's expiry among thousands takes no list of the others.
// The status only says where to look: the Job itself is read and judged as ever.

// mostUpcoming is how many deletions to come a status lists.
const mostUpcoming = 20

func listUpcoming(t tally) (list []v1alpha1.Deletion) {
	for _, u := range t.upcoming {
		if u.at.Year() <= 9999 { // a status can hold no later time
			list = append(list, v1alpha1.Deletion{Object: u.verdict.String(), Time: *instant.ToAPI(u.at), Reason: u.verdict.Why()})
		}
	}
	return list
}

// updateUpcoming sets the list from a pass that has seen all of the policy's objects, or mends it from one that has not.
func updateUpcoming(p *Policy, t tally, sawAll bool, status *v1alpha1.CleanupPolicyStatus) {
	isExpired := func(d v1alpha1.Deletion) bool { return d.Object == t.expired }
	switch {
	case !sawAll && !p.Spec.DryRun:
		status.Upcoming = withSooner(slices.DeleteFunc(slices.Clone(status.Upcoming), isExpired), listUpcoming(t))
	case !sawAll:
	case len(p.Spec.Resources) > 0 || p.Spec.DryRun || status.Waiting > mostUpcoming:
		// After a conflict, the status may have entries from an event for an object that is newer than this pass's list.
		added := slices.DeleteFunc(slices.Clone(status.Upcoming), func(d v1alpha1.Deletion) bool {
			return isExpired(d) || slices.ContainsFunc(p.Status.Upcoming, func(old v1alpha1.Deletion) bool { return isSame(old, d) })
		})
		status.Upcoming = withSooner(listUpcoming(t), added)
	default:
		status.Upcoming = nil
	}
}

func isSame(a, b v1alpha1.Deletion) bool {
	return a.Object == b.Object && a.Time.Equal(&b.Time)
}

// withSooner returns the list with those of the others that come before its end. What comes after that is unknown.
func withSooner(list, others []v1alpha1.Deletion) []v1alpha1.Deletion {
	if len(list) == 0 {
		return nil
	}
	end := list[len(list)-1].Time
	for _, other := range others {
		isListed := slices.ContainsFunc(list, func(d v1alpha1.Deletion) bool { return isSame(d, other) })
		if other.Time.Before(&end) && !isListed {
			list = slices.DeleteFunc(list, func(d v1alpha1.Deletion) bool { return d.Object == other.Object })
			list = append(list, other)
		}
	}
	byTime := func(a, b v1alpha1.Deletion) int { return a.Time.Compare(b.Time.Time) }
	slices.SortStableFunc(list, byTime)
	return list[:min(len(list), mostUpcoming)]
}

// soleDueJob returns the Job whose expiry is all that a policy has to do at its next time, if there is one.
// A few Jobs are simply listed, as are those that go together, or whose turn depends on the others.
func soleDueJob(p *policy.Cleanup) (kube.Ref, bool) {
	status := p.Status
	hasMany := status.Waiting > mostUpcoming && len(status.Upcoming) >= 2
	if !hasMany || p.Spec.DryRun || !reconcile.FaultOf(p).OK || !goesByTTLAlone(p.Spec.CleanupPolicySpec) {
		return kube.Ref{}, false
	}
	first, second := status.Upcoming[0], status.Upcoming[1]
	place, isJob := strings.CutPrefix(first.Object, kube.Jobs.Kind+" ")
	namespace, name, _ := strings.Cut(place, "/")
	isSole := first.Time.Equal(status.NextTime) && second.Time.After(first.Time.Time)
	isInReach := namespace == cmp.Or(p.Namespace, namespace) && reconcile.Scope{Namespace: namespace, Name: name}.HasValidNames()
	return kube.Jobs.Ref(namespace, name), isJob && isSole && isInReach && namespace != "" && name != ""
}

func goesByTTLAlone(spec v1alpha1.CleanupPolicySpec) bool {
	expiries := []*v1alpha1.Expiry{spec.Succeeded, spec.Failed}
	for _, r := range spec.Resources {
		if r.MaxAge != "" || r.Annotated {
			return false
		}
		expiries = append(expiries, r.Succeeded, r.Failed)
	}
	return !slices.ContainsFunc(expiries, func(e *v1alpha1.Expiry) bool { return e != nil && e.KeepLast != nil })
}

// scopeOf returns where to look at a policy's next time.
func scopeOf(p *policy.Cleanup) reconcile.Scope {
	if _, isSole := soleDueJob(p); isSole {
		return reconcile.Naming(p)
	}
	return reconcile.NamespaceOf(p)
}

// takeOffExpired moves a status on to its second upcoming Job. updateUpcoming drops the entry of the first.
func takeOffExpired(status *v1alpha1.CleanupPolicyStatus) {
	status.NextTime = status.Upcoming[1].Time.DeepCopy()
	status.Waiting--
	for i, counts := range status.ByKind {
		if counts.Group == kube.Jobs.Group && counts.Kind == kube.Jobs.Kind {
			status.ByKind[i].Waiting--
		}
	}
}

// isNextToGo reports whether a status, which may be newer than the one that the pass went by, still waits for that Job.
func isNextToGo(job string, status *v1alpha1.CleanupPolicyStatus, now time.Time) bool {
	if len(status.Upcoming) < 2 {
		return false
	}
	first := status.Upcoming[0]
	return first.Object == job && first.Time.Equal(status.NextTime) && !first.Time.After(now)
}
