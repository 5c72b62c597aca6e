package scale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
)

// targetWork is what a pass does for one target, and what comes of it.
type targetWork struct {
	pass     *pass.Pass
	now      time.Time
	target   Target // as it was last read or written
	decision decision

	// configured are the autoscalers that were written. They outlast a conflict, unlike the other results.
	configured []result
	results    []result
	// attempting is the result that is being worked on, to which an error from the loop belongs.
	attempting result
	// unfinished is ErrPostponed or ErrBusy, if the work was left to another pass.
	unfinished error
}

func (w *targetWork) decide() {
	w.decision = decide(w.target, w.now)
	if w.decision.leftToPeer {
		w.pass.Again()
	}
}

func (w *targetWork) task() pass.Task {
	return pass.Task{Key: w.target.Ref().String(), Apply: w.apply, Refresh: w.refresh, Done: w.done}
}

func (w *targetWork) apply(ctx context.Context) error {
	w.results = nil
	for _, p := range w.decision.autoscalers {
		if err := w.keepAutoscaler(ctx, p); err != nil {
			return err
		}
	}
	if rule := w.decision.resize; rule != nil {
		if err := w.resize(ctx, *rule); err != nil {
			return err
		}
	}
	// A dry run starts from the size that the live policies have just given.
	if len(w.decision.dryRuns) == 0 {
		return nil
	}
	for _, rule := range decideDryRuns(w.target, w.now) {
		if err := w.dryRun(ctx, rule); err != nil {
			return err
		}
	}
	return nil
}

func (w *targetWork) resize(ctx context.Context, rule dueRule) error {
	r := result{policy: rule.Policy, rule: &rule}
	w.attempting = r
	target, steps, err := Prepare(ctx, w.pass.Kube, w.target, rule.Request(w.target, rule.need))
	if err != nil {
		return w.fail(r, err)
	}
	w.target, err = Write(ctx, w.pass.Kube, target, steps)
	if err != nil {
		return w.fail(r, err)
	}
	r.change = target.Describe(steps)
	r.time = w.pass.Now()

	// A resize right after an edit comes from the edit, and not from a fight.
	p := rule.Policy
	if rule.need == CheckDrift && r.change != "" && p.Status.ObservedGeneration == p.Generation {
		r.failure = contested(target.Ref(), target.part(steps[0].Part).sizedBy)
	}
	w.results = append(w.results, r)
	return nil
}

func (w *targetWork) dryRun(ctx context.Context, rule dueRule) error {
	r := result{policy: rule.Policy, rule: &rule, time: w.now}
	w.attempting = r
	target, steps, err := Prepare(ctx, w.pass.Kube, w.target, rule.Request(w.target, rule.need))
	if err != nil {
		return w.fail(r, err)
	}
	r.change = target.Describe(steps)
	w.results = append(w.results, r)
	return nil
}

// fail records the target's own fault, so that the rest of the task can go on. It hands any other error to the loop.
func (w *targetWork) fail(r result, err error) error {
	if kube.IsUnavailable(err) || kube.IsStale(err) {
		return err
	}
	w.results = append(w.results, r.failed(w.target.Ref(), err))
	return nil
}

func (w *targetWork) refresh(ctx context.Context) error {
	target, err := Reread(ctx, w.pass.Kube, w.target)
	if errors.Is(err, ErrDeleted) {
		return pass.ErrPostponed // the next pass finds what is left of the target
	}
	if err != nil {
		return err
	}
	w.target = target
	w.decide()
	return nil
}

func (w *targetWork) done(err error) {
	if pass.IsFault(err) {
		w.attempting.policy = cmp.Or(w.attempting.policy, w.target.Policies[0])
		w.results = append(w.results, w.attempting.failed(w.target.Ref(), err))
		return
	}
	w.unfinished = err
	if rule := w.decision.resize; rule != nil && err != nil {
		w.results = append(w.results, result{policy: rule.Policy, rule: rule, pending: true})
	}
}

// isBusy reports whether an earlier pass is still at the target.
func (w *targetWork) isBusy() bool {
	return errors.Is(w.unfinished, pass.ErrBusy)
}

// resultsFor returns all that came of one policy for the target.
func (w *targetWork) resultsFor(p *Policy) []result {
	all := slices.Concat(w.configured, w.decision.settled, w.results)
	return slices.DeleteFunc(all, func(r result) bool { return r.policy != p })
}

// Prepare returns the writes that carry out a request. It first asks a custom resource for its size, if that matters.
func Prepare(ctx context.Context, c *kube.Client, t Target, r sizing.Request) (Target, []sizing.Step, error) {
	if t.Workload == nil && r.Sleeps() {
		workload := t.HPA.Scales
		return t, nil, fmt.Errorf("its workload, %s %s, is missing or cannot be read, so it cannot go to 0",
			workload.Kind.Kind, workload.Name)
	}
	if t.HasUnknownSize() && (t.HPA == nil || r.Sleeps() || t.Workload.HasSaved) {
		var err error
		if t, err = ReadScale(ctx, c, t); err != nil {
			return t, nil, err
		}
	}
	return t, t.Steps(r), nil
}

// ReadScale returns the target with the size of its workload, which is a custom resource.
func ReadScale(ctx context.Context, c *kube.Client, t Target) (Target, error) {
	scale, err := kube.Get[autoscalingv1.Scale](ctx, c, t.Workload.Ref.Sub("scale"))
	if err != nil {
		return t, err
	}
	if scale.ResourceVersion != t.Workload.version.ResourceVersion {
		return t, kube.ErrChanged
	}
	state := t.Workload.State
	state.Size = sizing.Exactly(scale.Spec.Replicas)
	t.Workload = t.Workload.withState(state)
	return t, nil
}

// Write takes the steps up to the first that fails, and returns the target as it is then.
func Write(ctx context.Context, c *kube.Client, t Target, steps []sizing.Step) (Target, error) {
	for _, step := range steps {
		written, err := writeStep(ctx, c, t.part(step.Part), step)
		if err != nil {
			return t, err
		}
		t = t.with(step.Part, written)
	}
	return t, nil
}

// writeStep changes the object, provided that it is as it was read.
func writeStep(ctx context.Context, c *kube.Client, o *Object, step sizing.Step) (*Object, error) {
	ref := o.Ref
	patch := kube.PatchOf(o.version)
	patch.Metadata.Labels = labelChanges(sizing.Labels(o.Measure, step.From), sizing.Labels(o.Measure, step.To))
	if step.Resizes() {
		patch.Spec = o.kind.spec(step.To.Size)
	}
	written := o.withState(step.To)
	if !o.ViaScale {
		return written, c.Patch(ctx, ref, patch, nil)
	}

	// Another write to the same object may follow, and needs its new version.
	if step.Resizes() {
		ref = ref.Sub("scale")
	}
	var reply metav1.PartialObjectMetadata
	err := c.Patch(ctx, ref, patch, &reply)
	written.version.ResourceVersion = reply.ResourceVersion
	return written, err
}

// labelChanges returns the labels of a merge patch, in which nil removes one.
func labelChanges(before, after map[string]string) map[string]*string {
	changes := map[string]*string{}
	for key := range before {
		if _, stays := after[key]; !stays {
			changes[key] = nil
		}
	}
	for key, value := range after {
		if before[key] != value {
			changes[key] = &value
		}
	}
	return changes
}

// ErrDeleted means that one of a target's objects has gone since it was read.
var ErrDeleted = errors.New("it has just been deleted")

// Reread returns the target with its objects as they are now.
func Reread(ctx context.Context, c *kube.Client, t Target) (Target, error) {
	for _, part := range []sizing.Part{sizing.Workload, sizing.Autoscaler} {
		old := t.part(part)
		if old == nil {
			continue
		}
		current, err := old.kind.find(ctx, c, old.Ref.Namespace, old.Ref.Name)
		if current == nil {
			return t, cmp.Or(err, ErrDeleted)
		}
		t = t.with(part, current)
	}
	return t, nil
}
