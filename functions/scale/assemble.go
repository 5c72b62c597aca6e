package scale

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

// An assembly joins plans, workloads and autoscalers into targets. It makes no requests.
type assembly struct {
	plans      []*plan
	namespaces policy.Namespaces
	within     string
	named      *survey // what the plans name, and the autoscalers around it
	scaled     *survey // the workloads of the autoscalers that they name

	targets map[identity]*target
}

var hpaKind = kube.Autoscalers.GroupKind()

func (a *assembly) query(p *plan, w wish) kube.Query {
	return kube.Query{Namespace: cmp.Or(p.Namespace, a.within), Name: w.Name, Selector: w.selector.String()}
}

func (a *assembly) around(p *plan) kube.Query {
	return kube.Query{Namespace: cmp.Or(p.Namespace, a.within)}
}

func (a *assembly) active() []*plan {
	return slices.DeleteFunc(slices.Clone(a.plans), func(p *plan) bool { return !p.active() })
}

func (a *assembly) askForNamed() {
	for _, p := range a.plans {
		if !p.active() && !p.mayHold() {
			continue
		}
		a.named.ask(hpaKind, a.around(p))
		for _, w := range p.wishes {
			a.named.ask(w.kind, a.query(p, w))
		}
	}
}

func (a *assembly) askForScaled() {
	for _, p := range a.active() {
		for _, w := range p.wishes {
			objects, _ := a.match(p, w)
			for _, o := range objects {
				if o.shape == autoscaler {
					a.scaled.ask(o.scales.kind, kube.Query{Namespace: o.scales.namespace, Name: o.scales.name})
				}
			}
		}
	}
}

// match returns the objects that one entry of spec.targets stands for.
func (a *assembly) match(p *plan, w wish) (objects []*object, err error) {
	all, err := a.named.answer(w.kind, a.query(p, w))
	if k := a.named.kinds[w.kind]; k.err == nil {
		// Without its autoscalers, a workload would be resized in the wrong way.
		_, hpaErr := a.named.answer(hpaKind, a.around(p))
		err = cmp.Or(policy.CheckPlural(k.resource, w.Resource), err, hpaErr)
	}
	if err != nil {
		return nil, err
	}
	for _, o := range all {
		if p.reach.Includes(o.ref.Namespace, a.namespaces) && (w.Name != "" || o.controller == nil) {
			objects = append(objects, o)
		}
	}
	return objects, nil
}

func (a *assembly) build(now time.Time) *world {
	w := &world{now: now}
	a.targets = map[identity]*target{}
	// By name, so that the first plan of a target is the same in every pass.
	slices.SortStableFunc(a.plans, func(x, y *plan) int {
		return cmp.Or(cmp.Compare(y.Namespace, x.Namespace), cmp.Compare(x.Name, y.Name))
	})
	unsure := map[*plan]bool{}
	for _, p := range a.plans {
		if p.setClock(now); !p.peer {
			w.plans = append(w.plans, p)
		}
		if p.active() {
			unsure[p] = !a.findTargets(p)
		}
	}
	a.attachAutoscalers(unsure)
	a.protectHolds()
	for _, t := range a.targets {
		if slices.ContainsFunc(t.plans, func(p *plan) bool { return !p.peer }) {
			w.targets = append(w.targets, t)
		}
	}
	return w
}

// findTargets reports whether it could read all that the plan names.
func (a *assembly) findTargets(p *plan) (complete bool) {
	complete = true
	for _, w := range p.wishes {
		objects, err := a.match(p, w)
		name := w.Kind + " " + path.Join(p.Namespace, w.Name)
		if w.Name == "" {
			name = fmt.Sprintf("%s {%s}", w.Kind, w.selector)
		}
		switch {
		case err != nil:
			p.failures, complete = append(p.failures, *failure(name, err)), false
		case len(objects) == 0 && w.Name == "":
			p.failures = append(p.failures, v1alpha1.TargetFailure{Target: name, Reason: "TargetMissing", Message: "the selector matches nothing that is without a controller; correct it"})
		case len(objects) == 0:
			p.failures = append(p.failures, v1alpha1.TargetFailure{Target: name, Reason: "TargetMissing", Message: "not found; create it, or correct spec.targets"})
		}
		for _, o := range objects {
			if t := a.targetOf(o); len(t.plans) == 0 || t.plans[len(t.plans)-1] != p {
				t.plans, p.targets = append(t.plans, p), append(p.targets, t)
			}
		}
	}
	return complete
}

// protectHolds marks the targets that an invalid plan may be holding.
func (a *assembly) protectHolds() {
	for _, p := range a.plans {
		if !p.mayHold() {
			continue
		}
		for _, w := range p.wishes {
			objects, _ := a.match(p, w)
			for _, o := range objects {
				if t := a.targets[o.subject()]; t != nil {
					t.doubt = p
				}
			}
		}
	}
}

func (a *assembly) targetOf(o *object) *target {
	id := o.subject()
	if a.targets[id] == nil {
		a.targets[id] = &target{}
	}
	t := a.targets[id]
	if o.shape != autoscaler {
		t.workload = o
		return t
	}
	t.hpa = cmp.Or(t.hpa, o)
	if found, _ := a.scaled.answer(id.kind, kube.Query{Namespace: id.namespace, Name: id.name}); t.workload == nil && len(found) > 0 && found[0].shape <= custom {
		t.workload = found[0]
	}
	return t
}

// attachAutoscalers gives each target its autoscaler, and each plan those of its own that it no longer wants.
func (a *assembly) attachAutoscalers(unsure map[*plan]bool) {
	all, owners := map[identity]*object{}, map[types.UID]*plan{}
	for _, found := range a.named.kinds[hpaKind].answers {
		for _, h := range found.Items {
			all[h.identity()] = h
		}
	}
	for _, p := range a.active() {
		owners[p.UID] = p
	}
	for _, h := range slices.SortedFunc(maps.Values(all), func(x, y *object) int { return cmp.Compare(x.ref.String(), y.ref.String()) }) {
		t := a.targets[h.scales]
		if h.ours() && !h.keep {
			p := owners[h.controller.UID]
			if p != nil && !p.peer && !unsure[p] && (p.Spec.Autoscaler == nil || t == nil || !slices.Contains(t.plans, p)) {
				p.orphans = append(p.orphans, h)
			}
		}
		switch {
		case t == nil || t.workload != nil && t.workload.shape == cronJob:
		case t.hpa == nil:
			t.hpa = h
		case t.hpa.identity() != h.identity():
			t.rival = h
		}
	}
}

func failure(target string, err error) *v1alpha1.TargetFailure {
	f := &v1alpha1.TargetFailure{Target: target, Reason: "TargetFailed", Message: err.Error()}
	switch {
	case errors.Is(err, kube.ErrNotInstalled):
		f.Reason = "KindNotInstalled"
	case apierrors.IsForbidden(err):
		f.Reason, f.Message = "Forbidden", f.Message+"; for a kind of your own, see \"Custom resources\" in docs/scale.md"
	case apierrors.IsInvalid(err):
		f.Reason, f.Message = "SizeRefused", f.Message+"; give the rule a size that it accepts"
	}
	f.Message = wording.Shorten(f.Message)
	return f
}
