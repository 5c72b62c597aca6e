package cleanup

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A Decision is all that follows from an Observation in one namespace.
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

// Await reads the kinds that the policies of a namespace name, or waits for another namespace that is reading them.
func (o *Observation) Await(namespace string) {
	for _, e := range entriesOf(o.actingIn(namespace)) {
		if read, isRead := o.readings[e.Kind]; isRead {
			read()
		}
	}
}

// Decide makes no request, once Await has returned. All namespaces of an Observation take the same now.
func (o *Observation) Decide(namespace string, now time.Time) Decision {
	selections := o.match(namespace, func(schema.GroupKind) bool { return true }, now)
	d := Decision{
		Verdicts:       o.applyLimits(decide(selections), now),
		Faults:         map[*Policy][]error{},
		Advice:         map[*Policy][]string{},
		ShortHistories: map[*Policy][]ShortHistory{},
	}
	for _, s := range selections {
		d.note(s)
		if s.entry.Kind == kube.Jobs.GroupKind() {
			p := s.entry.Policy
			d.ShortHistories[p] = append(d.ShortHistories[p], shortHistories(s.entry, o.cronJobs.In(namespace, ""))...)
		}
	}
	return d
}

// withdrawn returns the objects whose announcements no longer hold. It also
// looks at the kinds of cluster-wide policies that do not act here, since they may have before.
func (o *Observation) withdrawn(namespace string, verdicts []Verdict, now time.Time) []*Object {
	kinds := sets.New[schema.GroupKind]()
	for _, e := range entriesOf(slices.Concat(o.Policies[namespace], o.Policies[""])) {
		if _, isRead := o.readings[e.Kind]; isRead && e.Age != nil {
			kinds.Insert(e.Kind)
		}
	}
	var objects []*Object
	for kind := range kinds {
		if read := o.readings[kind](); read.errIn(namespace) == nil {
			objects = append(objects, read.in(namespace)...)
		}
	}
	return toWithdraw(objects, verdicts, now)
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

// toWithdraw returns those of the objects that have an announcement which no verdict stands by.
func toWithdraw(objects []*Object, verdicts []Verdict, now time.Time) []*Object {
	objects = slices.DeleteFunc(objects, func(o *Object) bool { return !o.hasOwnAnnouncement() })
	if len(objects) == 0 {
		return nil
	}
	stands := map[*Object]bool{}
	for _, v := range verdicts {
		if v.standsByAnnouncement(now) {
			stands[v.Object] = true
		}
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return stands[o] })
}
