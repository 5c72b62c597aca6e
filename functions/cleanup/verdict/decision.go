// Package verdict says what becomes of each object in a namespace, when, and why. It makes no request.
//
// match.go finds the entries that match an object, judge.go what each of them says, and decide.go which prevails.
package verdict

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

// A Namespace is all that was read for one.
type Namespace struct {
	Name string
	Now  time.Time
	// Policies are those that act here, its own first. Readings has the kinds that they name.
	Policies  []*Policy
	Readings  map[schema.GroupKind]kinds.Reading
	CronJobs  []kinds.CronJob
	Waiters   []policy.Waiter
	Overrides override.Set
	// DueEverywhere counts in all namespaces, for the entries of cluster-wide policies.
	DueEverywhere DueCounts
}

// A Decision is all that follows from a Namespace.
type Decision struct {
	// Verdicts are newest first.
	Verdicts []Verdict
	// Faults say why a policy cannot do some of its work here.
	Faults map[*Policy][]error
	// Advice is for a plan. A healthy policy's status leaves it out.
	Advice map[*Policy][]string
	// ShortHistories are warnings, of which a large cluster can have thousands.
	ShortHistories map[*Policy][]ShortHistory
}

// Decide changes nothing, and makes no request.
func (n Namespace) Decide() Decision {
	selections := n.match()
	d := Decision{
		Verdicts:       n.applyLimits(decide(selections, n.Overrides)),
		Faults:         map[*Policy][]error{},
		Advice:         map[*Policy][]string{},
		ShortHistories: map[*Policy][]ShortHistory{},
	}
	for _, s := range selections {
		d.note(s)
		if s.entry.Kind == kube.Jobs.GroupKind() {
			p := s.entry.Policy
			d.ShortHistories[p] = append(d.ShortHistories[p], shortHistories(s.entry, n.CronJobs)...)
		}
	}
	return d
}

func (d *Decision) note(s selection) {
	p := s.entry.Policy
	switch {
	case policy.IsClusterWide(p) && errors.Is(s.err, kube.ErrNotInstalled):
		d.Advice[p] = append(d.Advice[p], s.err.Error()) // one policy may serve clusters that differ
	case s.err != nil:
		d.Faults[p] = append(d.Faults[p], s.err)
	}
}

// ToWithdraw returns those of the objects that have an announcement which no verdict stands by.
func ToWithdraw(objects []*kinds.Object, verdicts []Verdict, now time.Time) []*kinds.Object {
	objects = slices.DeleteFunc(objects, func(o *kinds.Object) bool { return !o.HasOwnAnnouncement() })
	if len(objects) == 0 {
		return nil
	}
	stands := map[*kinds.Object]bool{}
	for _, v := range verdicts {
		if v.standsByAnnouncement(now) {
			stands[v.Object] = true
		}
	}
	return slices.DeleteFunc(objects, func(o *kinds.Object) bool { return stands[o] })
}
