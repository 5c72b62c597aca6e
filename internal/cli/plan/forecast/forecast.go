// Package forecast holds and draws what the functions say they will do. Package simulate fills it in.
package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule"
)

// MaxSteps bounds the slots that are followed for one target or schedule.
const MaxSteps = 100_000

// ErrTooMany is the error for a target or a schedule that has more than MaxSteps slots.
var ErrTooMany = fmt.Errorf("it has over %d slots in that time; ask for a shorter one with --for", MaxSteps)

// Forecast is what happens from From up to, but not including, Until.
type Forecast struct {
	// Now is when the cluster was read, or the policies are taken as created. It is never after From.
	Now, From, Until time.Time
	Policies         []*Policy
	Tracks           []Track
}

// Policy is the part of a forecast that concerns one policy.
type Policy struct {
	Ref    kube.Ref
	Zone   *time.Location
	DryRun bool
	// Excluded holds the excluded days by rule. Those under the empty name apply to all rules.
	Excluded map[string]schedule.Days
	Notes    []string
	// Faults are those of the notes that say why some objects are not known.
	Faults []error
	Steps  []Step
	Fates  []Fate
	// Savings are what it will free in the period. Only a cluster can tell.
	Savings v1alpha1.SavedHours
}

// A Step is a slot that will be acted on.
type Step struct {
	Time time.Time
	Rule string
	What []string
}

// A Fate is what becomes of an object that exists now.
type Fate struct {
	Object, Why string
	Ref         kube.Ref
	// Goes is when the object is deleted. It is zero if the object stays.
	Goes time.Time
	// WithNamespace says that its Namespace goes before it would by itself.
	WithNamespace bool
	// Blocked is the fault that keeps Upkeep from deleting it, such as a missing right or maxDeletions.
	Blocked string
}

func (f Fate) goesBy(t time.Time) bool {
	return !f.Goes.IsZero() && !f.Goes.After(t) && f.Blocked == ""
}

// Takes returns the fate of an object in the Namespace whose deletion this is.
func (f Fate) Takes(ref kube.Ref) Fate {
	return Fate{Object: ref.String(), Ref: ref, Goes: f.Goes, WithNamespace: true, Why: "it goes with its Namespace"}
}

// NamespaceFate returns the deletion of a Namespace. It is zero if none is foreseen.
func (f *Forecast) NamespaceFate(name string) Fate {
	return f.namespaceFates()[name]
}

func (f *Forecast) namespaceFates() map[string]Fate {
	fates := map[string]Fate{}
	for _, p := range f.Policies {
		for _, fate := range p.Fates {
			if fate.Ref.GroupKind() == kube.Namespaces.GroupKind() && !fate.Goes.IsZero() && fate.Blocked == "" && !p.DryRun {
				fates[fate.Ref.Name] = fate
			}
		}
	}
	return fates
}

// FollowNamespaces brings forward the deletions in each Namespace that goes before them.
func (f *Forecast) FollowNamespaces() {
	namespaces := f.namespaceFates()
	for _, p := range f.Policies {
		for i, fate := range p.Fates {
			if home, goes := namespaces[fate.Ref.Namespace]; goes && !p.DryRun && !fate.goesBy(home.Goes) {
				p.Fates[i] = home.Takes(fate.Ref)
			}
		}
	}
}

// A Track is the size of one target over time.
type Track struct {
	Target string
	Ref    kube.Ref
	// Namespace is the target's. It is empty for what a dry run would do.
	Namespace string
	Zone      *time.Location
	Points    []Point
}

// SleeperAt returns a target that is asleep in a namespace at that time, or "" if none is.
func (f *Forecast) SleeperAt(namespace string, t time.Time) string {
	for _, track := range f.Tracks {
		if track.Namespace == namespace && PointAt(track.Points, t).Height == 0 {
			return track.Target
		}
	}
	return ""
}

// Unknown is the height of a size that only a cluster could tell.
const Unknown = -1

// A Point is a size from some time on.
type Point struct {
	Time   time.Time
	Label  string
	Height int32
	// Freed is the number of replicas below the original size, or above it if negative. Rule gave the size, if one did.
	Freed int64
	Rule  string
	// Cause is the rule with its policy, or the Override.
	Cause string
}

// PointAt returns the last of a track's points that is not after t. Before the first, its height is Unknown.
func PointAt(points []Point, t time.Time) Point {
	next := sort.Search(len(points), func(i int) bool { return points[i].Time.After(t) })
	if next == 0 {
		return Point{Height: Unknown}
	}
	return points[next-1]
}

// Covers reports whether t is in the period.
func (f *Forecast) Covers(t time.Time) bool {
	return !t.Before(f.From) && t.Before(f.Until)
}

// Add starts a policy's part, with a note if the policy will do nothing.
func (f *Forecast) Add(
	of policy.Policy, switches v1alpha1.Switches, zone string, exclude v1alpha1.ExcludeDates, invalid error,
) *Policy {
	// A bad zone or date makes the policy invalid, so the caller has already passed that error in.
	options, _ := policy.ScheduleOptions(of, zone, exclude)
	part := &Policy{
		Ref:      policy.Ref(of),
		Zone:     cmp.Or(options.Zone, time.UTC),
		DryRun:   switches.DryRun,
		Excluded: map[string]schedule.Days{"": options.Exclude},
	}
	switch {
	case invalid != nil:
		part.Notes = append(part.Notes, "it is invalid: "+invalid.Error())
	case switches.Suspend || switches.DryRun:
		part.Notes = append(part.Notes, reconcile.Working(switches).Message)
	}
	f.Policies = append(f.Policies, part)
	return part
}

// Exclude marks the days of some Calendars for a rule, or for all if that is empty. It notes those that are missing.
func (p *Policy) Exclude(rule string, calendars policy.Exclusions) {
	p.Excluded[rule] = slices.Concat(p.Excluded[rule], calendars.Days)
	p.Note(calendars.Warnings...)
}

// Note adds those of the notes that are new.
func (p *Policy) Note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
}

// Caveat adds a note if the slots cannot be known in advance.
func (p *Policy) Caveat(slots policy.Slots) {
	switch {
	case slots.Err != nil:
		p.Notes = append(p.Notes, slots.Err.Error())
	case slots.FromJobs:
		p.Notes = append(p.Notes, "the slots of afterJob cannot be foreseen")
	}
}

// Timeline returns the steps in order. A rule has a step for each of its targets, and those are merged into one.
func (p *Policy) Timeline() []Step {
	var timeline []Step
	for _, step := range slices.SortedStableFunc(slices.Values(p.Steps), compareSteps) {
		last := len(timeline) - 1
		sameSlot := last >= 0 && compareSteps(timeline[last], step) == 0
		if sameSlot {
			timeline[last].What = append(timeline[last].What, step.What...)
			continue
		}
		step.What = slices.Clone(step.What)
		timeline = append(timeline, step)
	}
	return timeline
}

func compareSteps(a, b Step) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Rule, b.Rule))
}
