package cleanup

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A Decision is all that follows from an Observation in one namespace.
type Decision struct {
	// Verdicts are newest first.
	Verdicts []Verdict
	// Faults say why a policy cannot do some of its work here.
	Faults   map[*Policy][]error
	Warnings map[*Policy][]string

	// matching are the policies that match some object, and pushing those of them whose keepLast counts it.
	matching, pushing []*Policy
	// withdrawn are the objects whose announcements no longer hold.
	withdrawn []*Object
}

// Await reads the kinds that the policies of a namespace name, or waits for another namespace that is reading them.
func (o *Observation) Await(namespace string) {
	for _, kind := range o.kindsIn(namespace) {
		o.readings[kind]()
	}
}

// kindsIn includes the kinds of cluster-wide policies that do not act here, which may have announced something before.
func (o *Observation) kindsIn(namespace string) []schema.GroupKind {
	var kinds []schema.GroupKind
	for _, e := range entriesOf(slices.Concat(o.Policies[namespace], o.Policies[""])) {
		isOfUse := e.Age != nil || e.Policy.reach.Includes(namespace, o.namespaceLabels)
		if _, isRead := o.readings[e.Kind]; isRead && isOfUse && !slices.Contains(kinds, e.Kind) {
			kinds = append(kinds, e.Kind)
		}
	}
	return kinds
}

// Decide makes no request, once Await has returned. All namespaces of an Observation take the same now.
func (o *Observation) Decide(namespace string, now time.Time) Decision {
	selections := o.match(namespace, func(schema.GroupKind) bool { return true }, now)
	d := Decision{
		Verdicts: o.applyLimits(decide(selections), now),
		Faults:   map[*Policy][]error{},
		Warnings: map[*Policy][]string{},
	}
	for _, s := range selections {
		d.note(s)
		if s.entry.Kind == kube.Jobs.GroupKind() {
			p := s.entry.Policy
			d.Warnings[p] = append(d.Warnings[p], historyWarnings(s.entry, o.cronJobs.In(namespace, ""))...)
		}
	}
	for _, kind := range o.kindsIn(namespace) {
		if read := o.readings[kind](); read.errIn(namespace) == nil {
			d.withdrawn = append(d.withdrawn, toWithdraw(read.in(namespace), d.Verdicts, now)...)
		}
	}
	return d
}

func (d *Decision) note(s selection) {
	p := s.entry.Policy
	switch {
	case policy.IsClusterWide(p) && errors.Is(s.err, kube.ErrNotInstalled):
		d.Warnings[p] = append(d.Warnings[p], s.err.Error()) // one policy may serve clusters that differ
	case s.err != nil:
		d.Faults[p] = append(d.Faults[p], s.err)
	}
	if len(s.matches) > 0 {
		d.matching = append(d.matching, p)
	}
	takesAPlace := func(m match) bool { return s.entry.Expiries[m.end.outcome].KeepLast > 0 && m.exempt == nil }
	if !p.Spec.Suspend && slices.ContainsFunc(s.matches, takesAPlace) {
		d.pushing = append(d.pushing, p)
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
