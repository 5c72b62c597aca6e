package scale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// contested is the reason of a failure that is a fight with another writer.
const contested = "Contested"

var errOutOfTime = errors.New("the pass is out of time")

// apply brings one target in line, reading it again and deciding again after each conflict.
func (f *Function) apply(ctx context.Context, t *target, now time.Time) (left time.Time, err error) {
	for attempt := 1; ; attempt++ {
		if t.kept() {
			return left, nil
		}
		if err := t.obstacle(); err != nil {
			for _, p := range t.plans {
				t.results = append(t.results, result{plan: p, failure: failure(t.ref().String(), err)})
			}
			return left, nil
		}
		var r result
		if err = f.keepAutoscaler(ctx, t, now); err == nil {
			o := decide(t, t.live(), now)
			if o != nil && o.plan.peer {
				if o.due && waiting(t, o.plan, o.at) == nil {
					left = now // the end of our hold, say, has left the other policy with work
				}
				o = nil
			}
			r, err = f.carryOut(ctx, t, o)
		}
		if kube.IsStale(err) && attempt < policy.Attempts {
			var gone bool
			if gone, err = f.refresh(ctx, t); gone {
				return left, nil
			} else if err == nil {
				now = f.env.Now()
				continue
			}
		}
		if r.pending = err != nil; r.plan != nil {
			t.results = append(t.results, r)
		}
		if err == nil {
			return left, f.rehearse(ctx, t, now)
		}
		if kube.IsStale(err) || errors.Is(err, errOutOfTime) {
			return now, nil
		}
		return left, err
	}
}

// carryOut returns an error only where trying again may help. The target's own faults are in the result.
func (f *Function) carryOut(ctx context.Context, t *target, o *order) (r result, err error) {
	if o == nil {
		return r, nil
	}
	r = result{plan: o.plan, order: o}
	if !o.due && !o.recheck {
		return r, nil
	}
	if r.failure = waiting(t, o.plan, o.at); r.failure != nil {
		return r, nil
	}
	steps, err := f.prepare(ctx, t, o)
	if err == nil && len(steps) > 0 && chore.OutOfTime(ctx) {
		return r, errOutOfTime
	}
	change := describe(steps)
	if err == nil {
		err = take(ctx, f.env.Kube, steps)
	}
	switch {
	case kube.IsUnavailable(err), kube.IsStale(err):
		return r, err
	case err != nil:
		r.failure, r.tried = failure(t.ref().String(), err), true
	case len(steps) > 0:
		r.change, r.at = change, f.env.Now()
		if !o.due && change != "" && o.plan.Status.ObservedGeneration == o.plan.Generation {
			manager := cmp.Or(steps[0].object.manager, "unknown")
			r.failure = &v1alpha1.TargetFailure{Target: t.ref().String(), Reason: contested,
				Message: fmt.Sprintf("field manager %q changed its size, and enforce undid that; make that manager ignore the field, or remove enforce", manager)}
		}
	}
	return r, nil
}

// prepare returns the writes for an order, after asking a custom resource for its size.
func (f *Function) prepare(ctx context.Context, t *target, o *order) ([]step, error) {
	if t.workload == nil && o.rule.sleeps() {
		return nil, fmt.Errorf("its workload, %s %s, is missing or cannot be read, so it cannot go to 0", t.hpa.scales.kind.Kind, t.hpa.scales.name)
	}
	if t.unsized() && (t.hpa == nil || o.rule.sleeps() || t.workload.hasSaved) {
		if err := readScale(ctx, f.env.Kube, t.workload); err != nil {
			return nil, err
		}
	}
	return resize(t, o), nil
}

// rehearse finds what each dry run would do, were it the only one.
func (f *Function) rehearse(ctx context.Context, t *target, now time.Time) error {
	for _, p := range t.plans {
		if !p.Spec.DryRun {
			continue
		}
		if o := decide(t, append(t.live(), p), now); o != nil && o.plan == p && (o.due || o.recheck) {
			steps, err := f.prepare(ctx, t, o)
			r := result{plan: p, order: o, change: describe(steps), at: now}
			if kube.IsUnavailable(err) {
				return err
			} else if err != nil && !kube.IsStale(err) {
				r.failure = failure(t.ref().String(), err)
			}
			t.results = append(t.results, r)
		}
	}
	return nil
}

// waiting returns the failure that the target is backing off from, unless the work is newer than that.
func waiting(t *target, p *plan, since time.Time) *v1alpha1.TargetFailure {
	s := &p.Status
	if !policy.BackingOff(p, p.now) || since.After(s.Retry.LastTime.Time) {
		return nil
	}
	name := t.ref().String()
	if i := slices.IndexFunc(s.Failures, func(f v1alpha1.TargetFailure) bool { return f.Target == name }); i >= 0 {
		return &s.Failures[i]
	}
	if int(s.Failed) > len(s.Failures) && !since.IsZero() && name > s.Failures[len(s.Failures)-1].Target {
		return &v1alpha1.TargetFailure{Target: name, Reason: "TargetFailed", Message: "waiting for the next attempt"} // one of those not listed
	}
	return nil
}

// refresh reads the target's objects again, and reports whether one has gone.
func (f *Function) refresh(ctx context.Context, t *target) (gone bool, err error) {
	for _, o := range t.objects() {
		fresh, err := reread(ctx, f.env.Kube, o.ref)
		if fresh == nil {
			return err == nil, err
		}
		*o = *fresh
	}
	return false, nil
}
