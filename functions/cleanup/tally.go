package cleanup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

const (
	// lastPoll is the age from which something that has to change first is left to the heartbeat.
	lastPoll = 10 * time.Minute
)

// A tally is what a pass found and did for one policy, in one namespace or in several. It implements reconcile.Summary.
type tally struct {
	policy *verdict.Policy
	now    time.Time

	deleted, announced actionCounts
	// howToExtend is for the first object that was announced. forTeams tell each namespace of its own announcements.
	howToExtend string
	forTeams    []reconcile.Outcome
	byKind      map[schema.GroupKind]standing
	kept        map[string]v1alpha1.KeptJobs // by reason
	upcoming    []upcoming                   // the first few, in order

	// obstacles are why some entries cannot do their work, and tooMany why some may not.
	obstacles []error
	tooMany   sets.Set[string]
	// faults are the writes that failed.
	faults         []string
	failedToDelete bool
	failedIn       []string // the namespace of each fault
	warnings       []string
	// unfinished says that some writes were left to another turn or pass, as after a conflict.
	unfinished bool
	next       time.Time
}

// A standing counts the objects of one kind that are still there.
type standing struct{ waiting, announced, kept int32 }

// actionCounts counts what was done to objects.
type actionCounts struct {
	byKind map[schema.GroupKind]int
	// examples are the first few, each with its reason.
	examples []string
}

type upcoming struct {
	of *verdict.Verdict
	at time.Time
}

func newTally(p *verdict.Policy, now time.Time) *tally {
	return &tally{
		policy:    p,
		now:       now,
		deleted:   actionCounts{byKind: map[schema.GroupKind]int{}},
		announced: actionCounts{byKind: map[schema.GroupKind]int{}},
		byKind:    map[schema.GroupKind]standing{},
		kept:      map[string]v1alpha1.KeptJobs{},
		tooMany:   sets.New[string](),
	}
}

type tallies map[*verdict.Policy]*tally

func (all tallies) of(p *verdict.Policy, now time.Time) *tally {
	if all[p] == nil {
		all[p] = newTally(p, now)
	}
	return all[p]
}

// count gives each verdict to the policies that it concerns.
func (n *namespaceWork) count() tallies {
	all := tallies{}
	d := n.decision
	for i := range d.Verdicts {
		v := &d.Verdicts[i]
		if n.results[i].wasGone {
			continue
		}
		for _, p := range v.Concerned() {
			all.of(p, n.now).count(v, n.results[i])
		}
		n.results[i].isReported = n.results[i].deleted || !n.results[i].announced.IsZero()
	}
	for p, histories := range d.ShortHistories {
		t := all.of(p, n.now)
		for _, history := range histories {
			t.warnings = append(t.warnings, history.String())
		}
	}
	for p, errs := range d.Faults {
		t := all.of(p, n.now)
		t.obstacles = append(t.obstacles, errs...)
		t.failedIn = append(t.failedIn, n.name)
	}
	return all
}

func (t *tally) count(v *verdict.Verdict, r result) {
	p, now := t.policy, t.now
	isOwn := v.By.Policy == p
	isDeleted := r.deleted || v.DryRunOf != nil && v.DueStep(now) == verdict.Remove
	switch {
	case r.deleted && r.isReported:
	case isDeleted && isOwn:
		t.deleted.add(v, "")
	case v.Kept != nil:
		t.addKept(p, v)
	case v.IsAwaited() && !v.Due.After(now):
		t.addKeptFor(v, kinds.Because("Awaited", "%s has yet to see that it has finished", v.End.UnseenBy))
	case !isDeleted:
		t.addWaiting(v, r)
	}
	if isOwn && v.Kept == nil {
		t.follow(v, r, now)
	}
}

// follow notes how the policy's work on an object is going, and when that goes on.
func (t *tally) follow(v *verdict.Verdict, r result, now time.Time) {
	due, at := v.NextStep()
	if !r.announced.IsZero() {
		at = r.announced
	}
	if !r.announced.IsZero() && !r.isReported {
		t.announced.add(v, " at "+instant.Format(at))
		t.howToExtend = cmp.Or(t.howToExtend, v.HowToExtend())
	}
	if at.After(now) {
		t.next = instant.Earliest(t.next, at)
	} else if v.IsAwaited() && now.Sub(v.End.Time) < lastPoll {
		t.next = instant.Earliest(t.next, reconcile.NextPoll(v.End.Time, now, lastPoll))
	}
	if !r.deleted {
		t.addUpcoming(upcoming{of: v, at: instant.Latest(v.Due, v.Announced(), r.announced)})
	}
	t.unfinished = t.unfinished || errors.Is(r.err, reconcile.ErrPostponed)
	if reconcile.IsFault(r.err) {
		t.faults = append(t.faults, fmt.Sprintf("%s: %v", v.Object, verdict.WithHowToGrant(r.err, v.By, v.Kind.Resource)))
		t.failedToDelete = t.failedToDelete || due == verdict.Remove
		t.failedIn = append(t.failedIn, v.Home())
	}
}

func (d *actionCounts) add(v *verdict.Verdict, when string) {
	d.byKind[v.By.Kind]++
	if len(d.examples) < wording.Few {
		d.examples = append(d.examples, fmt.Sprintf("%s%s (%s)", v.Object, when, v.Why()))
	}
}

func (d *actionCounts) total() (total int) {
	for _, count := range d.byKind {
		total += count
	}
	return total
}

func (t *tally) addWaiting(v *verdict.Verdict, r result) {
	counts := t.byKind[v.By.Kind]
	counts.waiting++
	if !v.Announced().IsZero() || !r.announced.IsZero() {
		counts.announced++
	}
	t.byKind[v.By.Kind] = counts
}

func (t *tally) addUpcoming(u upcoming) {
	i, _ := slices.BinarySearchFunc(t.upcoming, u, func(a, b upcoming) int {
		return cmp.Or(a.at.Compare(b.at), verdict.NewestFirst(b.of.Match, a.of.Match))
	})
	if i < mostUpcoming {
		t.upcoming = slices.Insert(t.upcoming[:min(len(t.upcoming), mostUpcoming-1)], i, u)
	}
}

func (t *tally) addKept(p *verdict.Policy, v *verdict.Verdict) {
	reason := v.Kept
	isObjectsOwn := reason == v.Exempt || reason.Word == kinds.ReasonBadAnnotation
	switch {
	case v.By.Policy != p && !isObjectsOwn:
		reason = kinds.Because("OtherPolicy", "%s keeps it: %s", v.By.Policy, reason.Text)
	case reason.Word == kinds.ReasonBadAnnotation:
		t.warnings = append(t.warnings, fmt.Sprintf("%s is kept because %s", v.Object, reason.Text))
	case reason.Word == verdict.ReasonTooMany:
		t.tooMany.Insert(reason.Text)
	}
	t.addKeptFor(v, reason)
}

func (t *tally) addKeptFor(v *verdict.Verdict, reason *kinds.Reason) {
	counts := t.byKind[v.By.Kind]
	counts.kept++
	t.byKind[v.By.Kind] = counts
	t.addKeptJobs(v1alpha1.KeptJobs{
		Reason: reason.Word, Count: 1, Example: fmt.Sprintf("%s is kept because %s", v.Object, reason.Text),
	})
}

func (t *tally) addKeptJobs(more v1alpha1.KeptJobs) {
	if sofar, ok := t.kept[more.Reason]; ok {
		more.Count += sofar.Count
		more.Example = sofar.Example
	}
	t.kept[more.Reason] = more
}

func (t *tally) Policy() policy.Policy {
	return t.policy.Cleanup
}

func (t *tally) Add(more reconcile.Summary) {
	other := more.(*tally)
	t.deleted.addAll(other.deleted)
	t.announced.addAll(other.announced)
	t.forTeams = append(t.forTeams, other.forTeams...)
	for kind, more := range other.byKind {
		sofar := t.byKind[kind]
		t.byKind[kind] = standing{sofar.waiting + more.waiting, sofar.announced + more.announced, sofar.kept + more.kept}
	}
	for _, kept := range other.kept {
		t.addKeptJobs(kept)
	}
	for _, u := range other.upcoming {
		t.addUpcoming(u)
	}
	t.obstacles = append(t.obstacles, other.obstacles...)
	maps.Copy(t.tooMany, other.tooMany)
	t.faults = append(t.faults, other.faults...)
	t.failedToDelete = t.failedToDelete || other.failedToDelete
	t.failedIn = append(t.failedIn, other.failedIn...)
	t.warnings = append(t.warnings, other.warnings...)
	t.unfinished = t.unfinished || other.unfinished
	t.next = instant.Earliest(t.next, other.next)
}

func (d *actionCounts) addAll(other actionCounts) {
	for kind, count := range other.byKind {
		d.byKind[kind] += count
	}
	d.examples = append(d.examples, other.examples...)
	d.examples = d.examples[:min(len(d.examples), wording.Few)]
}
