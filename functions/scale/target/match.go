package target

import (
	"cmp"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file joins a namespace's policies, workloads and autoscalers into targets. It makes no requests.

// Found is what the policies have in one namespace.
type Found struct {
	Targets []Target
	// Matches has, for each active policy, an entry for each of its spec.targets.
	Matches map[*rules.Policy][]rules.Match

	UnwantedHPAs []UnwantedHPA
	// Unread are the failures to look for released targets.
	Unread []Result
}

type targetFinder struct {
	*Namespace
	Found
	byWorkload map[kinds.ID]*draft
}

// A draft is a target while its policies are being found.
type draft struct {
	Target
	// picks are the entries of spec.targets that pick one of its objects.
	picks []pick
	// excepting are the policies that leave out one of its objects.
	excepting []*rules.Policy
	// left are the policies that have resized one of its objects, and no longer pick any.
	left []*rules.Policy
}

type pick struct {
	policy *rules.Policy
	entry  *rules.Selector
	object *kinds.Object
}

// FindTargets first completes the namespace's own policies.
func (n *Namespace) FindTargets() Found {
	f := &targetFinder{Namespace: n, Found: Found{Matches: map[*rules.Policy][]rules.Match{}}, byWorkload: map[kinds.ID]*draft{}}
	for _, p := range n.Own {
		p.ParseRules(n.Followed, n.Now)
	}
	policies := slices.Concat(n.Own, n.ClusterWide)
	for _, p := range policies {
		if p.IsActive() {
			f.addTargetsOf(p)
		}
	}
	for _, p := range slices.Concat(policies, n.Outsiders) {
		if p.IsLive() {
			f.findTargetsThatLeft(p)
		}
	}
	f.attachHPAs()
	f.joinScaledObjects()
	for _, d := range f.byWorkload {
		f.settle(d)
	}
	f.findUnwantedHPAs()
	for _, p := range policies {
		if p.MayBeHolding() {
			f.protectHoldsOf(p)
		}
	}
	f.collect()
	return f.Found
}

// collect keeps the targets that concern some policy, and gives them the order of their stages.
func (f *targetFinder) collect() {
	var all []Target
	for _, d := range f.byWorkload {
		hasLeftovers := d.releasedBy != nil && (d.HasSaved() || !d.IsHandedBack())
		if len(d.Policies) > 0 || hasLeftovers || d.isOverridden {
			d.namespaceAwakeUntil, d.Overrides = f.AwakeUntil, f.Overrides
			all = append(all, d.withWakeRequests(f.WakeRequests))
		}
	}
	LinkStages(all, f.Now)
	var order *stageOrder
	if !f.WritesNothing { // with nothing written, no stage would ever end
		order = newStageOrder(all, unreadEntries(f.Matches), f.Now)
	}
	for _, t := range all {
		if len(t.Concerned()) > 0 {
			t.order, t.nextSlot = order, t.renewedNextSlot(f.Now)
			f.Targets = append(f.Targets, t)
		}
	}
}

func (f *targetFinder) addTargetsOf(p *rules.Policy) {
	budget := f.budgetOf(p)
	var picks []pick
	var excepted []*kinds.Object
	var matches []rules.Match
	for i, s := range p.Selectors {
		found, err := f.candidates(p, s)
		found = slices.DeleteFunc(found, func(o *kinds.Object) bool { return !s.Matches(o, budget) })
		for _, o := range found {
			if s.Excepts(o, budget) {
				excepted = append(excepted, o)
			} else {
				picks = append(picks, pick{policy: p, entry: &p.Selectors[i], object: o})
			}
		}
		matches = append(matches, rules.Match{Count: len(found), Err: cmp.Or(budget.Err(), err)})
	}
	if budget.Err() != nil && !policy.IsClusterWide(p) {
		p.Invalid = budget.Err()
		return
	}
	f.Matches[p] = matches
	if budget.Err() != nil {
		return // what was matched so far may include what except would have left out
	}
	picked := sets.New[kinds.ID]()
	for _, c := range picks {
		picked.Insert(c.object.ID())
		for _, d := range f.draftsOf(c.object, p) {
			d.picks = append(d.picks, c)
			if c.object.Scales != nil && d.Workload == nil {
				d.workloadErr = cmp.Or(d.workloadErr, f.errorBehind(c.object, p))
			}
		}
	}
	// Another entry may take what one leaves out, as to give it a stage of its own.
	for _, o := range slices.DeleteFunc(excepted, func(o *kinds.Object) bool { return picked.Has(o.ID()) }) {
		for _, d := range f.draftsOf(o, p) {
			d.excepting = append(d.excepting, p)
		}
	}
}

// draftsOf returns the targets that an object is part of. Only a Knative Service is part of several, or of none.
func (f *targetFinder) draftsOf(o *kinds.Object, p *rules.Policy) []*draft {
	if o.Kind.Parts == nil {
		return []*draft{f.draftOf(o)}
	}
	var inUse []*draft
	for _, part := range f.objectsOf(o.Kind.Parts.Resource.GroupKind()).In(f.Name, "") {
		if *part.PartOf != o.ID() {
			continue
		}
		d := f.draftOf(part)
		d.Companion = o
		if d.IsInUse() {
			inUse = append(inUse, d)
		} else {
			d.excepting = append(d.excepting, p) // a rollback must find it with its own bounds
		}
	}
	return inUse
}

// objectsOf returns nothing for a kind that the pass has not read.
func (f *targetFinder) objectsOf(kind schema.GroupKind) kinds.Objects {
	return f.Objects[kinds.Key{GroupKind: kind}]
}

// find returns nil for an object that the pass has not read.
func (f *targetFinder) find(id kinds.ID) *kinds.Object {
	return cmp.Or(f.objectsOf(id.Kind).In(id.Namespace, id.Name)...)
}

// errorBehind returns why the workload of an autoscaler could not be read, if that matters to the policy.
func (f *targetFinder) errorBehind(hpa *kinds.Object, p *rules.Policy) error {
	id := *hpa.Scales
	workloads := f.objectsOf(id.Kind)
	err := cmp.Or(workloads.KindErr, workloads.Err(kube.Query{Namespace: id.Namespace, Name: id.Name}))
	// Bounds can be moved for any kind, even one that Upkeep has no right to. Then it has not put that to sleep either.
	isOutOfReach := kinds.BuiltInKind(id.Kind) == nil && apierrors.IsForbidden(err) && !p.HasRuleToZero()
	if isOutOfReach || errors.Is(err, kube.ErrNotInstalled) {
		return nil
	}
	return err
}

// budgetOf gives a cluster-wide policy a budget for each namespace, so that one namespace cannot use up the others'.
func (f *targetFinder) budgetOf(p *rules.Policy) *reconcile.Budget {
	if policy.IsClusterWide(p) {
		return &reconcile.Budget{}
	}
	return p.Budget
}

// candidates returns the objects that one entry of spec.targets may stand for.
func (f *targetFinder) candidates(p *rules.Policy, s rules.Selector) ([]*kinds.Object, error) {
	objects := f.Objects[s.Key()]
	if objects.KindErr != nil {
		return nil, objects.KindErr
	}
	errs := []error{policy.CheckPlural(objects.Kind.Resource, s.Resource), objects.Err(p.QueryFor(s, f.Within))}
	// Without the rest of a target, such as its autoscaler, it would be resized in the wrong way.
	for _, key := range append(s.RelatedKinds(), kinds.HPAKey) {
		related := f.Objects[key]
		errs = append(errs, related.KindErr, related.Err(p.WideQuery(f.Within)))
	}
	if err := cmp.Or(errs...); err != nil {
		return nil, kinds.WithHowToGrant(err, objects.Kind, s.Sleep)
	}
	return objects.In(f.Name, s.Name), nil
}

// draftOf returns the target that an object is part of, which it starts if need be.
func (f *targetFinder) draftOf(o *kinds.Object) *draft {
	id := o.WorkloadID()
	d := f.byWorkload[id]
	if d == nil {
		d = &draft{}
		f.byWorkload[id] = d
	}
	if o.Scales == nil {
		d.Workload = o
		d.workloadErr = nil
		return d
	}
	d.HPA = cmp.Or(d.HPA, o)
	if workloads := f.objectsOf(id.Kind).In(id.Namespace, id.Name); d.Workload == nil && len(workloads) > 0 {
		if workloads[0].CanHaveHPA() {
			d.Workload = workloads[0]
		}
	}
	return d
}

func (f *targetFinder) hpas() []*kinds.Object {
	return f.Objects[kinds.HPAKey].In(f.Name, "")
}

// attachHPAs gives each target the autoscaler that its workload has.
func (f *targetFinder) attachHPAs() {
	for _, hpa := range f.hpas() {
		t := f.byWorkload[*hpa.Scales]
		if t == nil || t.Workload != nil && !t.Workload.CanHaveHPA() {
			continue
		}
		if t.HPA == nil {
			t.HPA = hpa
		} else if t.HPA != hpa {
			t.secondHPA = hpa
		}
	}
}

func (f *targetFinder) findUnwantedHPAs() {
	owners := map[types.UID]*rules.Policy{}
	for _, p := range slices.Concat(f.Own, f.ClusterWide, f.Outsiders) {
		// A policy that could not read all that it names may still want them.
		isUnsure := slices.ContainsFunc(f.Matches[p], func(m rules.Match) bool { return m.Err != nil })
		if p.IsActive() && !isUnsure {
			owners[p.UID] = p
		}
	}
	for _, hpa := range f.hpas() {
		if !hpa.IsKeptByAPolicy() || hpa.MarkedKeep {
			continue
		}
		owner := owners[hpa.Controller.UID]
		if owner == nil {
			continue
		}
		t := f.byWorkload[*hpa.Scales]
		isWanted := owner.Spec.Autoscaler != nil && t != nil && slices.Contains(t.Policies, owner)
		if !isWanted && !f.Overrides.IsFrozen(f.Now) {
			f.UnwantedHPAs = append(f.UnwantedHPAs, UnwantedHPA{Object: hpa, Owner: owner})
		}
	}
}

// protectHoldsOf marks the targets that an invalid policy may be holding.
func (f *targetFinder) protectHoldsOf(p *rules.Policy) {
	budget := f.budgetOf(p)
	for _, s := range p.Selectors {
		candidates, _ := f.candidates(p, s) // what cannot be read is no other policy's target either
		for _, o := range candidates {
			if mayMatch := s.Matches(o, budget) || budget.Err() != nil; mayMatch {
				for _, d := range f.draftsOf(o, p) {
					d.invalidPolicy = p
				}
			}
		}
	}
}

// A Namespace is all that was read for one in which some policy acts, or may have targets to restore.
type Namespace struct {
	Name string
	// Now is the reading of the clock by which it decides.
	Now time.Time
	// Own and ClusterWide are the policies that act here, each sorted by name.
	// Outsiders are the active cluster-wide policies that do not select it, but may have until now.
	Own, ClusterWide, Outsiders []*rules.Policy
	Followed                    policy.Followed

	// Objects has the kinds that its policies need. They were listed within that namespace, or in all if that is empty.
	Objects map[kinds.Key]kinds.Objects
	Within  string
	// AwakeUntil is that annotation of the Namespace object.
	AwakeUntil   string
	WakeRequests []policy.WakeRequest
	Overrides    override.Set
	// WritesNothing says that the whole process is a dry run.
	WritesNothing bool
}
