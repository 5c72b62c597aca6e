package cleanup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// lastPoll is the age from which a Job that someone has yet to see is left to the heartbeat.
const lastPoll = 10 * time.Minute

// A tally is what a pass found and did for one policy.
type tally struct {
	// isConcerned says that the policy matches one of the Jobs.
	isConcerned bool
	deleted     int
	// examples are the first few of those, each with its reason.
	examples []string
	waiting  int32
	kept     map[string]v1alpha1.KeptJobs // by reason
	faults   []string
	failedIn []string // the namespace of each fault
	warnings []string
	// busy says that an earlier pass is still deleting some of the Jobs.
	busy      bool
	overspent error
	next      time.Time
	dueTimes  sets.Set[int64] // in Unix seconds
}

// tallies are by the policy as it is stored.
type tallies map[*policy.Cleanup]*tally

func (all tallies) of(p *Policy) *tally {
	if all[p.Cleanup] == nil {
		all[p.Cleanup] = &tally{dueTimes: sets.New[int64]()}
	}
	return all[p.Cleanup]
}

// count gives each verdict to the policies that it concerns.
func (n *namespaceWork) count() tallies {
	all := tallies{}
	for _, c := range n.matched.Candidates {
		for _, p := range c.policies {
			all.of(p).isConcerned = true
		}
	}
	for i, v := range n.verdicts {
		for _, p := range v.policies {
			if concerns(v, p) && !n.deletions[i].wasGone {
				n.countFor(all.of(p), p, v, n.deletions[i])
			}
		}
	}
	for stored, warnings := range n.matched.Warnings {
		t := all.of(&Policy{Cleanup: stored})
		t.warnings = append(t.warnings, warnings...)
	}
	for _, p := range n.matched.overspent {
		all.of(p).overspent = p.Invalid
		all.of(p).failedIn = append(all.of(p).failedIn, n.name)
	}
	return all
}

// concerns reports whether a verdict counts in a policy's status. A dry run counts only the verdicts found for it.
func concerns(v Verdict, p *Policy) bool {
	if _, namesOutcome := p.Expiries[v.outcome]; !namesOutcome && p.Invalid == nil {
		return false
	}
	if p.Spec.DryRun {
		return v.DryRunOf == p
	}
	return v.DryRunOf == nil
}

func (n *namespaceWork) countFor(t *tally, p *Policy, v Verdict, d deletion) {
	isDeleted := d.done || v.DryRunOf != nil && v.isExpired(n.now)
	switch {
	case isDeleted && v.By == p:
		t.addDeleted(v)
	case v.Kept != nil:
		t.addKept(p, v)
	case v.unseenBy != "" && !v.Due.After(n.now):
		example := fmt.Sprintf("%s is kept because %s has yet to see that it has finished", v.Job, v.unseenBy)
		t.addKeptJobs(v1alpha1.KeptJobs{Reason: "Awaited", Count: 1, Example: example})
	case !isDeleted:
		t.waiting++
	}
	if v.By == p && v.Kept == nil {
		t.dueTimes.Insert(v.Due.Unix())
		t.next = instant.Earliest(t.next, nextLook(v, n.now))
		t.busy = t.busy || errors.Is(d.err, pass.ErrBusy)
		if pass.IsFault(d.err) {
			t.faults = append(t.faults, fmt.Sprintf("%s: %v", v.Job, d.err))
			t.failedIn = append(t.failedIn, v.namespace)
		}
	}
	mayPushOut := p.Expiries[v.outcome].KeepLast > 0 && !p.Spec.Suspend && v.exempt == nil
	if n.seen.extent == oneJob && mayPushOut {
		t.next = instant.Earliest(t.next, recountTime(p, n.now))
	}
}

// nextLook returns when a Job that is to go needs another pass, if it does.
func nextLook(v Verdict, now time.Time) time.Time {
	if v.Due.After(now) {
		return v.Due
	}
	if v.unseenBy != "" && now.Sub(v.finished) < lastPoll {
		return pass.NextPoll(v.finished, now, lastPoll)
	}
	return time.Time{}
}

func (t *tally) addDeleted(v Verdict) {
	t.deleted++
	if len(t.examples) < wording.Few {
		t.examples = append(t.examples, fmt.Sprintf("%s (%s)", v.Job, v.Why()))
	}
}

func (t *tally) addKept(p *Policy, v Verdict) {
	reason := v.Kept
	if v.By != p && v.exempt == nil {
		reason = because("OtherPolicy", "%s keeps it: %s", v.By, reason.text)
	}
	example := fmt.Sprintf("%s is kept because %s", v.Job, reason.text)
	if reason.word == reasonBadAnnotation {
		t.warnings = append(t.warnings, example)
	}
	t.addKeptJobs(v1alpha1.KeptJobs{Reason: reason.word, Count: 1, Example: example})
}

func (t *tally) addKeptJobs(more v1alpha1.KeptJobs) {
	if t.kept == nil {
		t.kept = map[string]v1alpha1.KeptJobs{}
	}
	if sofar, ok := t.kept[more.Reason]; ok {
		more.Count += sofar.Count
		more.Example = sofar.Example
	}
	t.kept[more.Reason] = more
}

// add takes in the same policy's tally from another namespace.
func (t *tally) add(other *tally) {
	t.isConcerned = t.isConcerned || other.isConcerned
	t.deleted += other.deleted
	t.examples = append(t.examples, other.examples...)
	t.examples = t.examples[:min(len(t.examples), wording.Few)]
	t.waiting += other.waiting
	for _, kept := range other.kept {
		t.addKeptJobs(kept)
	}
	t.faults = append(t.faults, other.faults...)
	t.failedIn = append(t.failedIn, other.failedIn...)
	t.warnings = append(t.warnings, other.warnings...)
	t.busy = t.busy || other.busy
	t.overspent = cmp.Or(t.overspent, other.overspent)
	t.next = instant.Earliest(t.next, other.next)
	if t.dueTimes == nil {
		t.dueTimes = sets.New[int64]()
	}
	maps.Copy(t.dueTimes, other.dueTimes)
}
