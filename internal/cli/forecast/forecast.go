// Package forecast holds and draws what the functions say they will do. Each
// function fills it in by running its own deciding code on a made-up clock.
package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
)

// MaxSteps bounds the slots that are followed for one target or schedule.
const MaxSteps = 100_000

// ErrTooMany is the error past MaxSteps.
var ErrTooMany = fmt.Errorf("it has over %d slots in that time; ask for a shorter one with --for", MaxSteps)

// Forecast is what happens from From up to, but not including, Until.
type Forecast struct {
	// Now is when the cluster was read, or the policies are taken as created. It is never after From.
	Now, From, Until time.Time
	Policies         []*Policy
	Tracks           []Track
}

// Policy is the part of a forecast that concerns one.
type Policy struct {
	Ref      kube.Ref
	Zone     *time.Location
	DryRun   bool
	Excluded map[string]schedule.Days // by rule; "" is all of them
	Notes    []string
	Steps    []Step
	Fates    []Fate
}

// A Step is a slot that will be acted on.
type Step struct {
	Time time.Time
	Rule string
	What []string
}

// A Fate is what becomes of a Job or a backup that exists now.
type Fate struct {
	Object, Why string
	Goes        time.Time // zero if it stays
}

// A Track is the size of one target over time.
type Track struct {
	Target string
	Zone   *time.Location
	Points []Point
}

// Unknown is the height of a size that takes a cluster to know.
const Unknown = -1

// A Point is a size from some time on.
type Point struct {
	Time   time.Time
	Label  string
	Height int32
}

// Covers reports whether t is in the period.
func (f *Forecast) Covers(t time.Time) bool { return !t.Before(f.From) && t.Before(f.Until) }

// Add starts a policy's part, with a note if it will do nothing.
func (f *Forecast) Add(of policy.Policy, s v1alpha1.Switches, zone string, exclude v1alpha1.ExcludeDates, invalid error) *Policy {
	calendar, _ := policy.Calendar(of, zone, exclude) // its error is part of invalid
	p := &Policy{Ref: policy.Ref(of), Zone: cmp.Or(calendar.Zone, time.UTC), DryRun: s.DryRun, Excluded: map[string]schedule.Days{"": calendar.Exclude}}
	if invalid != nil {
		p.Notes = append(p.Notes, "it is invalid: "+invalid.Error())
	} else if s.Suspend || s.DryRun {
		p.Notes = append(p.Notes, policy.Working(s).Message)
	}
	f.Policies = append(f.Policies, p)
	return p
}

// Caveat notes what cannot be foreseen of some slots.
func (p *Policy) Caveat(t *policy.Timing) {
	if t.Err != nil {
		p.Notes = append(p.Notes, t.Err.Error())
	} else if t.Open() {
		p.Notes = append(p.Notes, "the slots of afterJob cannot be foreseen")
	}
}

// Timeline returns the steps in order, one for each time and rule.
func (p *Policy) Timeline() (steps []Step) {
	for _, s := range slices.SortedStableFunc(slices.Values(p.Steps), func(a, b Step) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Rule, b.Rule)) }) {
		if last := len(steps) - 1; last >= 0 && steps[last].Time.Equal(s.Time) && steps[last].Rule == s.Rule {
			steps[last].What = append(steps[last].What, s.What...)
		} else {
			steps = append(steps, Step{s.Time, s.Rule, slices.Clone(s.What)})
		}
	}
	return steps
}

// An Entry is a step or a deletion, for programs. docs/cli.md promises these fields.
type Entry struct {
	Time      time.Time `json:"time"`
	Kind      string    `json:"kind"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Rule      string    `json:"rule"`
	DryRun    bool      `json:"dryRun,omitempty"`
	Deletes   string    `json:"deletes,omitempty"`
	Reason    string    `json:"reason,omitempty"`
}

// Entries returns all that happens, in order of time.
func (f *Forecast) Entries() []Entry {
	entries := []Entry{}
	for _, p := range f.Policies {
		add := func(at time.Time, rule string, fate Fate) {
			entries = append(entries, Entry{at.UTC(), p.Ref.Kind, p.Ref.Namespace, p.Ref.Name, rule, p.DryRun, fate.Object, fate.Why})
		}
		for _, s := range p.Timeline() {
			add(s.Time, s.Rule, Fate{})
		}
		for _, fate := range p.Fates {
			if f.Covers(fate.Goes) {
				add(fate.Goes, "", fate)
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return entries
}
