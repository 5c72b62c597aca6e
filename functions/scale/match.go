package scale

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file joins a namespace's policies, workloads and autoscalers into targets. It makes no requests.

// Found is what the policies have in one namespace.
type Found struct {
	Targets []Target
	// Matches has, for each active policy, an entry for each of its spec.targets.
	Matches map[*Policy][]Match

	unwantedHPAs []unwantedHPA
	// unread are the failures to look for released targets.
	unread []result
}

type targetFinder struct {
	*Namespace
	Found
	byWorkload map[ID]*draft
}

// A draft is a target while its policies are being found.
type draft struct {
	Target
	// claims are the entries of spec.targets that pick one of its objects.
	claims []claim
	// excepting are the policies that leave out one of its objects.
	excepting []*Policy
	// left are the policies that have resized one of its objects, and no longer pick any.
	left []*Policy
}

type claim struct {
	policy *Policy
	entry  *TargetSelector
	object *Object
}

// FindTargets comes after awaitKinds. It first completes the namespace's own policies.
func (n *Namespace) FindTargets() Found {
	f := &targetFinder{Namespace: n, Found: Found{Matches: map[*Policy][]Match{}}, byWorkload: map[ID]*draft{}}
	for _, p := range n.Own {
		p.parseRules(n.observation.Followed, n.observation.Now)
	}
	policies := slices.Concat(n.Own, n.ClusterWide)
	for _, p := range policies {
		if p.IsActive() {
			f.addTargetsOf(p)
		}
	}
	for _, p := range slices.Concat(policies, n.outsiders) {
		if p.isLive() {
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
		if p.mayBeHolding() {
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
		hasLeftovers := d.releasedBy != nil && (d.hasSaved() || !d.IsTidy())
		if len(d.Policies) > 0 || hasLeftovers || d.isOverridden {
			d.namespaceAwakeUntil = f.observation.awakeUntil[f.name]
			all = append(all, d.withWakeRequests(f.observation.wakeRequests[f.name]))
		}
	}
	LinkStages(all, f.observation.Now)
	var order *stageOrder
	if !f.observation.client.DryRun { // with nothing written, no stage would ever end
		order = newStageOrder(all, unreadEntries(f.Matches), f.observation.Now)
	}
	for _, t := range all {
		if len(t.Concerned()) > 0 {
			t.order = order
			f.Targets = append(f.Targets, t)
		}
	}
}

func (f *targetFinder) addTargetsOf(p *Policy) {
	share := f.shareOf(p)
	var claims []claim
	var excepted []*Object
	var matches []Match
	for i, s := range p.Selectors {
		found, err := f.candidates(p, s)
		found = slices.DeleteFunc(found, func(o *Object) bool { return !s.matches(o, share) })
		for _, o := range found {
			if s.excepts(o, share) {
				excepted = append(excepted, o)
			} else {
				claims = append(claims, claim{policy: p, entry: &p.Selectors[i], object: o})
			}
		}
		matches = append(matches, Match{Count: len(found), Err: cmp.Or(share.Err(), err)})
	}
	if share.Err() != nil && !policy.IsClusterWide(p) {
		p.Invalid = share.Err()
		return
	}
	f.Matches[p] = matches
	if share.Err() != nil {
		return // what was matched so far may include what except would have left out
	}
	claimed := sets.New[ID]()
	for _, c := range claims {
		claimed.Insert(c.object.ID())
		for _, d := range f.draftsOf(c.object, p) {
			d.claims = append(d.claims, c)
			if c.object.Scales != nil && d.Workload == nil {
				d.workloadErr = cmp.Or(d.workloadErr, f.errorBehind(c.object, p))
			}
		}
	}
	// Another entry may take what one leaves out, as to give it a stage of its own.
	for _, o := range slices.DeleteFunc(excepted, func(o *Object) bool { return claimed.Has(o.ID()) }) {
		for _, d := range f.draftsOf(o, p) {
			d.excepting = append(d.excepting, p)
		}
	}
}

// draftsOf returns the targets that an object is part of. Only a Knative Service is part of several, or of none.
func (f *targetFinder) draftsOf(o *Object, p *Policy) []*draft {
	if o.kind.Parts == nil {
		return []*draft{f.draftOf(o)}
	}
	var inUse []*draft
	for _, part := range f.objectsOf(o.kind.Parts.Resource.GroupKind()).In(f.name, "") {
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
func (f *targetFinder) objectsOf(kind schema.GroupKind) objectsOfKind {
	if read, isWanted := f.observation.kinds[kindKey{GroupKind: kind}]; isWanted {
		return read()
	}
	return objectsOfKind{}
}

// find returns nil for an object that the pass has not read.
func (f *targetFinder) find(id ID) *Object {
	return cmp.Or(f.objectsOf(id.Kind).In(id.Namespace, id.Name)...)
}

// errorBehind returns why the workload of an autoscaler could not be read, if that matters to the policy.
func (f *targetFinder) errorBehind(hpa *Object, p *Policy) error {
	id := *hpa.Scales
	workloads := f.objectsOf(id.Kind)
	err := cmp.Or(workloads.err, workloads.Err(kube.Query{Namespace: id.Namespace, Name: id.Name}))
	// Bounds can be moved for any kind, even one that Upkeep has no right to. Then it has not put that to sleep either.
	isOutOfReach := builtInKind(id.Kind) == nil && apierrors.IsForbidden(err) && !p.hasRuleToZero()
	if isOutOfReach || errors.Is(err, kube.ErrNotInstalled) {
		return nil
	}
	return err
}

// shareOf gives a cluster-wide policy a share for each namespace, so that one namespace cannot use up the others'.
func (f *targetFinder) shareOf(p *Policy) *reconcile.Share {
	if policy.IsClusterWide(p) {
		return &reconcile.Share{}
	}
	return p.share
}

// candidates returns the objects that one entry of spec.targets may stand for.
func (f *targetFinder) candidates(p *Policy, s TargetSelector) ([]*Object, error) {
	o := f.observation
	objects := o.kinds[s.kindKey()]()
	if objects.err != nil {
		return nil, objects.err
	}
	errs := []error{policy.CheckPlural(objects.kind.Resource, s.Resource), objects.Err(o.queryFor(p, s))}
	// Without the rest of a target, such as its autoscaler, it would be resized in the wrong way.
	for _, key := range append(s.relatedKinds(), hpaKind) {
		related := o.kinds[key]()
		errs = append(errs, related.err, related.Err(o.wideQueryFor(p)))
	}
	if err := cmp.Or(errs...); err != nil {
		return nil, withHowToGrant(err, objects.kind, s.sleep)
	}
	return objects.In(f.name, s.Name), nil
}

// draftOf returns the target that an object is part of, which it starts if need be.
func (f *targetFinder) draftOf(o *Object) *draft {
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
		if workloads[0].canHaveHPA() {
			d.Workload = workloads[0]
		}
	}
	return d
}

func (f *targetFinder) hpas() []*Object {
	return f.observation.kinds[hpaKind]().In(f.name, "")
}

// attachHPAs gives each target the autoscaler that its workload has.
func (f *targetFinder) attachHPAs() {
	for _, hpa := range f.hpas() {
		t := f.byWorkload[*hpa.Scales]
		if t == nil || t.Workload != nil && !t.Workload.canHaveHPA() {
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
	owners := map[types.UID]*Policy{}
	for _, p := range slices.Concat(f.Own, f.observation.ClusterWide) {
		// A policy that could not read all that it names may still want them.
		isUnsure := slices.ContainsFunc(f.Matches[p], func(m Match) bool { return m.Err != nil })
		if p.IsActive() && !isUnsure {
			owners[p.UID] = p
		}
	}
	for _, hpa := range f.hpas() {
		if !hpa.isKeptByAPolicy() || hpa.markedKeep {
			continue
		}
		owner := owners[hpa.controller.UID]
		if owner == nil {
			continue
		}
		t := f.byWorkload[*hpa.Scales]
		isWanted := owner.Spec.Autoscaler != nil && t != nil && slices.Contains(t.Policies, owner)
		if !isWanted {
			f.unwantedHPAs = append(f.unwantedHPAs, unwantedHPA{Object: hpa, owner: owner})
		}
	}
}

// protectHoldsOf marks the targets that an invalid policy may be holding.
func (f *targetFinder) protectHoldsOf(p *Policy) {
	share := f.shareOf(p)
	for _, s := range p.Selectors {
		candidates, _ := f.candidates(p, s) // what cannot be read is no other policy's target either
		for _, o := range candidates {
			if mayMatch := s.matches(o, share) || share.Err() != nil; mayMatch {
				for _, d := range f.draftsOf(o, p) {
					d.invalidPolicy = p
				}
			}
		}
	}
}
