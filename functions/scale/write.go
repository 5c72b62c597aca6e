package scale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
)

// This file has the requests that read and write one target. The command line makes the same ones.

// Prepare returns the writes that carry out a request. It first asks a custom resource for its size, if that matters.
func Prepare(ctx context.Context, c *kube.Client, t target.Target, r sizing.Request) (target.Target, []sizing.Step, error) {
	if t.Workload == nil && r.Sleeps() {
		workload := t.HPA.Scales
		return t, nil, fmt.Errorf("its workload, %s %s, is missing or cannot be read, so it cannot go to 0",
			workload.Kind.Kind, workload.Name)
	}
	mayStart := r.MayStart && r.NeedsPods()
	if t.HasUnknownSize() && (t.HPA == nil || r.Sleeps() || mayStart || t.Workload.HasSaved) {
		var err error
		if t, err = ReadScale(ctx, c, t); err != nil {
			return t, nil, err
		}
	}
	return t, t.Steps(r), nil
}

// ReadScale returns the target with the size of its workload, which is a custom resource.
func ReadScale(ctx context.Context, c *kube.Client, t target.Target) (target.Target, error) {
	scale, err := kube.Get[autoscalingv1.Scale](ctx, c, t.Workload.Ref.Sub("scale"))
	if apierrors.IsInternalError(err) && strings.Contains(err.Error(), "replicas field") {
		return t, rules.ErrNoReplicas
	}
	if err != nil {
		return t, err
	}
	if scale.ResourceVersion != t.Workload.Version.ResourceVersion {
		return t, kube.ErrChanged
	}
	state := t.Workload.State
	state.Size = sizing.Exactly(scale.Spec.Replicas)
	t.Workload = t.Workload.WithState(state)
	return t, nil
}

// Write takes the steps up to the first that fails, and returns the target as it is then.
func Write(ctx context.Context, c *kube.Client, t target.Target, steps []sizing.Step) (target.Target, error) {
	for _, step := range steps {
		written, err := kinds.WriteStep(ctx, c, t.Part(step.Part), step)
		if err != nil {
			return t, err
		}
		t = t.With(step.Part, written)
	}
	return t, nil
}

// ErrDeleted means that one of a target's objects has gone since it was read.
var ErrDeleted = errors.New("it has just been deleted")

// Reread returns the target with its objects as they are now.
func Reread(ctx context.Context, c *kube.Client, t target.Target) (target.Target, error) {
	for _, member := range []**kinds.Object{&t.Workload, &t.HPA, &t.Companion} {
		old := *member
		if old == nil {
			continue
		}
		current, err := old.Kind.Find(ctx, c, old.Ref.Namespace, old.Ref.Name)
		if current == nil {
			return t, cmp.Or(err, ErrDeleted)
		}
		*member = current
	}
	return t, nil
}
