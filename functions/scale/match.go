package scale

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

// This file joins a namespace's policies, workloads and autoscalers into targets. It makes no requests.

// Found is what the policies have in one namespace.
type Found struct {
	Targets []Target
	// Matches has, for each active policy, an entry for each of its spec.targets.
	Matches map[*Policy][]Match

	unwantedHPAs []unwantedHPA
}

// A Match says how many objects one entry of spec.targets stands for, or why that is not known.
type Match struct {
	Count int
	Err   error
}

type targetFinder struct {
	*Namespace
	Found
	byWorkload map[ID]*Target
}

// FindTargets comes after Observe. It first completes the namespace's own policies.
func (n *Namespace) FindTargets() Found {
	f := &targetFinder{Namespace: n, Found: Found{Matches: map[*Policy][]Match{}}, byWorkload: map[ID]*Target{}}
	for _, p := range n.Own {
		p.parseRules(n.observation.followed, n.observation.Now)
	}
	policies := slices.Concat(n.Own, n.ClusterWide)
	for _, p := range policies {
		if p.IsActive() {
			f.addTargetsOf(p)
		}
	}
	f.attachHPAs()
	f.findUnwantedHPAs()
	for _, p := range policies {
		if p.mayBeHolding() {
			f.protectHoldsOf(p)
		}
	}
	for _, t := range f.byWorkload {
		if slices.ContainsFunc(t.Policies, func(p *Policy) bool { return !p.isPeer }) {
			f.Targets = append(f.Targets, *t)
		}
	}
	return f.Found
}

func (f *targetFinder) addTargetsOf(p *Policy) {
	share := f.shareOf(p)
	var objects []*Object
	var matches []Match
	for _, s := range p.Selectors {
		found, err := f.candidates(p, s)
		found = slices.DeleteFunc(found, func(o *Object) bool { return !share.Matches(s.Labels, o.labels) })
		objects = append(objects, found...)
		matches = append(matches, Match{Count: len(found), Err: cmp.Or(share.Err(), err)})
	}
	if share.Err() != nil && !policy.IsClusterWide(p) {
		p.Invalid = share.Err()
		return
	}
	f.Matches[p] = matches
	for _, o := range objects {
		t := f.targetOf(o)
		// The policy may name both a workload and its autoscaler.
		if len(t.Policies) == 0 || t.Policies[len(t.Policies)-1] != p {
			t.Policies = append(t.Policies, p)
			t.onlyByHPA = append(t.onlyByHPA, p)
		}
		if o.Scales == nil {
			t.onlyByHPA = slices.DeleteFunc(t.onlyByHPA, func(other *Policy) bool { return other == p })
		} else if t.Workload == nil {
			t.workloadErr = cmp.Or(t.workloadErr, f.errorBehind(o, p))
		}
	}
}

// errorBehind returns why the workload of an autoscaler could not be read, if that matters to the policy.
func (f *targetFinder) errorBehind(hpa *Object, p *Policy) error {
	id := *hpa.Scales
	workloads := f.observation.kinds[id.Kind]()
	err := cmp.Or(workloads.err, workloads.Err(kube.Query{Namespace: id.Namespace, Name: id.Name}))
	// Bounds can be moved for any kind, even one that Upkeep has no right to. Then it has not put that to sleep either.
	isOutOfReach := builtInKind(id.Kind) == nil && apierrors.IsForbidden(err) && !p.hasRuleToZero()
	if isOutOfReach || errors.Is(err, kube.ErrNotInstalled) {
		return nil
	}
	return err
}

// shareOf gives a cluster-wide policy a share for each namespace, so that one namespace cannot use up the others'.
func (f *targetFinder) shareOf(p *Policy) *pass.Share {
	if policy.IsClusterWide(p) {
		return &pass.Share{}
	}
	return p.share
}

// candidates returns the objects that one entry of spec.targets stands for, if their labels match.
func (f *targetFinder) candidates(p *Policy, s TargetSelector) ([]*Object, error) {
	o := f.observation
	objects := o.kinds[s.GroupKind]()
	if objects.err != nil {
		return nil, objects.err
	}
	err := cmp.Or(
		policy.CheckPlural(objects.kind.Resource, s.Resource),
		objects.Err(o.queryFor(p, s)),
		o.kinds[hpaKind]().Err(o.hpaQueryFor(p)), // without its autoscaler, a workload would be resized in the wrong way
	)
	if err != nil {
		return nil, err
	}
	found := objects.In(f.name, s.Name)
	if s.Name != "" {
		return found, nil
	}
	return slices.DeleteFunc(found, (*Object).IsControlled), nil
}

// targetOf returns the target that an object is part of, which it starts if need be.
func (f *targetFinder) targetOf(o *Object) *Target {
	id := o.WorkloadID()
	t := f.byWorkload[id]
	if t == nil {
		t = &Target{}
		f.byWorkload[id] = t
	}
	if o.Scales == nil {
		t.Workload = o
		t.workloadErr = nil
		return t
	}
	t.HPA = cmp.Or(t.HPA, o)
	if workloads := f.observation.kinds[id.Kind]().In(id.Namespace, id.Name); t.Workload == nil && len(workloads) > 0 {
		if workloads[0].canHaveHPA() {
			t.Workload = workloads[0]
		}
	}
	return t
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
		if p.IsActive() && !p.isPeer && !isUnsure {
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
			mayMatch := share.Matches(s.Labels, o.labels) || share.Err() != nil
			if t := f.byWorkload[o.WorkloadID()]; t != nil && mayMatch {
				t.invalidPolicy = p
			}
		}
	}
}

// Failures returns one for each entry of spec.targets that failed in some namespace, or matched nothing in any.
func (p *Policy) Failures(inEachNamespace [][]Match) []v1alpha1.TargetFailure {
	if !p.IsActive() {
		return nil
	}
	var failures []v1alpha1.TargetFailure
	for i, s := range p.Selectors {
		var total Match
		for _, matches := range inEachNamespace {
			if len(matches) > 0 {
				total = Match{Count: total.Count + matches[i].Count, Err: cmp.Or(total.Err, matches[i].Err)}
			}
		}
		if total.Err != nil {
			failures = append(failures, *newFailure(s.describe(p.Namespace), total.Err))
		} else if total.Count == 0 {
			failures = append(failures, missing(s, p.Namespace))
		}
	}
	return failures
}

func (s TargetSelector) describe(namespace string) string {
	if s.Name == "" {
		return wording.Shorten(fmt.Sprintf("%s {%s}", s.Kind, s.Labels))
	}
	return s.Kind + " " + path.Join(namespace, s.Name)
}
