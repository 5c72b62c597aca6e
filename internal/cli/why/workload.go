package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

func (q question) ofWorkload(ctx context.Context) ([]Answer, error) {
	if kinds.RowOf(q.ref.GroupKind()) == nil && !policy.IsCustom(q.ref.Group) {
		return nil, nil
	}
	all, err := resize.ReadWorkloads(ctx, q.Cluster)
	if err != nil {
		return nil, err
	}
	overrides, err := override.Read(ctx, q.Env, q.Namespace)
	if err != nil {
		return nil, err
	}
	isIt := func(o *kinds.Object) bool { return o.Ref.GroupKind() == q.ref.GroupKind() && o.Ref.Name == q.ref.Name }
	var answers []Answer
	for _, w := range all {
		if !slices.ContainsFunc(w.Members(), isIt) {
			continue
		}
		if w.HasUnknownSize() {
			if w.Target, err = scale.ReadScale(ctx, q.Env.Kube, w.Target); err != nil {
				return nil, fmt.Errorf("reading the size of %s: %w", w.Ref(), err)
			}
		}
		answers = append(answers, OfWorkload(w, all, overrides, q.now))
	}
	return answers, nil
}

// OfWorkload explains the size of one of a namespace's workloads. It makes no request.
func OfWorkload(w *resize.Workload, all []*resize.Workload, overrides override.All, now time.Time) Answer {
	ref := w.UserFacingObject().Ref
	q := question{Cluster: &cluster.Cluster{Namespace: ref.Namespace}, ref: ref, now: now}
	a := q.describeSize(w)
	if w.HasPolicy && !isResizedByHiddenPolicy(w) {
		q.explainByPolicies(&a, w, all)
	} else {
		q.explainByLabels(&a, w, overrides.In(ref.Namespace, override.Scale))
	}
	return a
}

func (q question) describeSize(w *resize.Workload) Answer {
	shown := cmp.Or(w.HPA, w.Workload)
	a := Answer{State: "is awake, at size " + shown.Measure.Format(shown.Size), Command: "upkeep wake -n " + q.Namespace + " --for 4h"}
	switch original := w.Original(); {
	case w.IsStopped():
		a.State, a.Command = "is stopped, and not by Upkeep", ""
	case w.IsAsleep():
		a.State = "is asleep; its original size is " + original
	case original != "" && original != shown.Measure.Format(shown.Size):
		a.State += "; its original size is " + original
	}
	return a
}

func isResizedByHiddenPolicy(w *resize.Workload) bool {
	return w.MayHaveHiddenPolicy && strings.HasPrefix(resizedBy(w), policy.ClusterScaleSchedules.Kind)
}

// resizedBy turns the label into words like "ClusterScaleSchedule development". It is empty if there is none.
func resizedBy(w *resize.Workload) string {
	for _, o := range w.Objects() {
		for _, kind := range scale.PolicyKinds {
			if name, isOfKind := strings.CutPrefix(o.ResizedBy, strings.ToLower(kind.Kind)+"."); isOfKind {
				return kind.Kind + " " + name
			}
		}
	}
	return ""
}

// explainByPolicies asks what a pass would, and what `plan` would.
func (q question) explainByPolicies(a *Answer, w *resize.Workload, all []*resize.Workload) {
	active, found := target.RuleInForce(w.Target, w.LivePolicies(), q.now)
	switch {
	case !found:
		a.Cause = "no slot of " + policy.Ref(w.LivePolicies()[0]).String() + " has counted for it yet"
	case active.Override != nil:
		a.Cause = fmt.Sprintf("%s; it was written at %s", active.Override.Explain(), instant.Format(active.Override.Written))
	case active.Since.IsZero() || active.Hold == target.HoldAwake:
		a.Cause = active.Source()
	default:
		a.Cause = fmt.Sprintf("%s, since %s", active.Source(), instant.Format(active.Since))
	}
	a.Cause = cmp.Or(target.Explain(w.Target, q.now), a.Cause)
	if w.IsMarkedKeep() {
		a.Cause, a.Command = "it is marked "+v1alpha1.Keep+", so no policy resizes it", ""
		return
	}

	var targets []target.Target
	for _, other := range all {
		canKeepItUp := other.HasPolicy && !other.HasUnknownSize() && other.Stage() > w.Stage()
		if other == w || canKeepItUp {
			targets = append(targets, other.Target)
		}
	}
	length := q.lookAhead(targets)
	a.Next = "its size does not change in the next " + duration.Format(length)
	if point, found := q.nextSize(w, targets, length); found {
		a.Next, a.NextTime = fmt.Sprintf("it goes to %s, by %s", point.Label, point.Cause), point.Time
	}
	if w.MayHaveHiddenPolicy {
		a.Next += ", unless a cluster policy that you may not see says otherwise"
	}
}

// mostSlots bounds the time that an answer takes, since each slot is followed.
const mostSlots = 1000

// lookAhead is 35 days, or less for a frequent schedule.
func (q question) lookAhead(targets []target.Target) time.Duration {
	for _, length := range []time.Duration{35 * duration.Day, duration.Day, time.Hour} {
		hasTooMany := func(p *rules.Policy) bool { return p.CountSlots(q.now, q.now.Add(length), mostSlots) >= mostSlots }
		if !slices.ContainsFunc(targets, func(t target.Target) bool { return slices.ContainsFunc(t.Policies, hasTooMany) }) {
			return length
		}
	}
	return 5 * time.Minute
}

func (q question) nextSize(w *resize.Workload, targets []target.Target, length time.Duration) (forecast.Point, bool) {
	out := &forecast.Forecast{Now: q.now, From: q.now, Until: q.now.Add(length)}
	_ = simulate.Targets(targets, out) // what it has followed is in the forecast
	for _, track := range out.Tracks {
		i := slices.IndexFunc(track.Points, func(p forecast.Point) bool { return p.Label != track.Points[0].Label })
		if track.Ref == w.Ref() && track.Namespace != "" && i >= 0 {
			return track.Points[i], true
		}
	}
	return forecast.Point{}, false
}

// explainByLabels is for a user who cannot see the policy, or a workload that has none.
func (q question) explainByLabels(a *Answer, w *resize.Workload, overrides override.Set) {
	slot, hold := w.AppliedSlot(), w.AppliedHold()
	switch {
	case !w.MayHaveHiddenPolicy && w.IsResized():
		a.Cause = cmp.Or(resizedBy(w), "a policy") + " has resized it, and is no longer in force"
		a.Next, a.Command = "it stays as it is", fmt.Sprintf("upkeep restore -n %s %s", q.Namespace, q.name())
		return
	case !w.MayHaveHiddenPolicy:
		a.Cause, a.Command = "no policy resizes it", ""
		return
	case slot.IsZero() && hold == "":
		a.Cause, a.Next = "no policy has resized it so far", "you may not see the cluster policies, which could"
		return
	}

	a.Cause = fmt.Sprintf("%s has applied its slot of %s", cmp.Or(resizedBy(w), "a cluster policy"), instant.Format(slot))
	if hold == target.HoldAwake || strings.HasPrefix(hold, target.HoldAsleep) {
		a.Cause = q.explainHold(w, overrides)
	} else if o := w.Workload; o != nil && o.HasSaved && w.HPA == nil && o.Size.Max != o.ResizedTo.Max && o.Measure == sizing.Replicas {
		a.Cause += ", and " + cmp.Or(o.SizedBy, "someone") + " has set its size since"
	}
	for _, o := range w.Objects() {
		a.NextTime = instant.Latest(a.NextTime, o.NextSlot)
	}
	switch {
	case a.NextTime.IsZero():
		a.Next = "its labels name no next slot, and you may not see the cluster policies"
	case overrides.Last(v1alpha1.EffectFreeze).End.After(instant.Latest(a.NextTime, q.now)) && !w.IsAsleep():
		a.Next = "its next slot, which cannot shrink it while " + overrides.ExplainFreeze()
	case !a.NextTime.After(q.now):
		a.Next = "a slot that has not been applied; it may wait for another stage, or for the end of a freeze"
	case hold != "":
		a.Next = "that ends, and it gets the size of its schedule"
	case w.WasStoppedByOwner():
		a.Next = "its next slot"
	case w.IsAsleep():
		a.Next = "it wakes"
	default:
		a.Next = "its schedule gives it another size"
	}
}

func (q question) explainHold(w *resize.Workload, overrides override.Set) string {
	effect := v1alpha1.EffectAsleep
	if w.AppliedHold() == target.HoldAwake {
		effect = v1alpha1.EffectAwake
	}
	if o := overrides.Last(effect); o.End.After(q.now) {
		return fmt.Sprintf("%s; it was written at %s", o.Explain(), instant.Format(o.Written))
	}
	switch until := w.WakeEnd(q.now); {
	case effect == v1alpha1.EffectAsleep:
		return "an Override has put it to sleep"
	case !until.IsZero():
		return fmt.Sprintf("its annotation %s says %s", v1alpha1.AnnotationAwakeUntil, instant.Format(until))
	}
	return "it was woken for a backup, for a later stage, or with its whole namespace"
}
