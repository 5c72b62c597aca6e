package scale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

// This file has the requests that read and write one target. The command line makes the same ones.

// Prepare returns the writes that carry out a request. It first asks a custom resource for its size, if that matters.
func Prepare(ctx context.Context, c *kube.Client, t Target, r sizing.Request) (Target, []sizing.Step, error) {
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

// errNoReplicas explains the one way in which the server fails on /scale alone. It calls that an internal error.
var errNoReplicas = errors.New("it has no number of replicas; set the field that its /scale reads, usually spec.replicas")

// ReadScale returns the target with the size of its workload, which is a custom resource.
func ReadScale(ctx context.Context, c *kube.Client, t Target) (Target, error) {
	scale, err := kube.Get[autoscalingv1.Scale](ctx, c, t.Workload.Ref.Sub("scale"))
	if apierrors.IsInternalError(err) && strings.Contains(err.Error(), "replicas field") {
		return t, errNoReplicas
	}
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
	patch := o.withState(step.From).markPatch(step.To)
	if step.Resizes() {
		size := o.kind.write(o, step.To.Size)
		patch.Spec = size.spec
		patch.Annotate(size.annotations)
	}
	if !o.ViaScale || !step.Resizes() {
		return o.patch(ctx, c, patch, step.To)
	}

	// Another write to the same object follows, and needs its new version.
	var reply metav1.PartialObjectMetadata
	err := c.Patch(ctx, o.Ref.Sub("scale"), patch, &reply)
	written := o.after(step)
	written.version.ResourceVersion = reply.ResourceVersion
	return written, err
}

// patch returns the object as it is after a write that takes it to that state.
func (o *Object) patch(ctx context.Context, c *kube.Client, patch kube.Patch, state sizing.State) (*Object, error) {
	written, err := o.kind.reader.patch(ctx, c, o, patch)
	if err != nil {
		return nil, err
	}
	if c.DryRun {
		return o.withState(state), nil // there was no reply
	}
	if o.ViaScale {
		written.Size = state.Size // that is not in the reply
	}
	return written, nil
}

// ErrDeleted means that one of a target's objects has gone since it was read.
var ErrDeleted = errors.New("it has just been deleted")

// Reread returns the target with its objects as they are now.
func Reread(ctx context.Context, c *kube.Client, t Target) (Target, error) {
	for _, member := range []**Object{&t.Workload, &t.HPA, &t.Companion} {
		old := *member
		if old == nil {
			continue
		}
		current, err := old.kind.find(ctx, c, old.Ref.Namespace, old.Ref.Name)
		if current == nil {
			return t, cmp.Or(err, ErrDeleted)
		}
		*member = current
	}
	return t, nil
}
