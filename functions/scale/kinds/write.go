package kinds

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

// WriteStep changes the object, provided that it is as it was read.
func WriteStep(ctx context.Context, c *kube.Client, o *Object, step sizing.Step) (*Object, error) {
	patch := o.WithState(step.From).MarkPatch(step.To)
	if step.Resizes() {
		size := o.Kind.write(o, step.To.Size)
		patch.Spec = size.spec
		patch.Annotate(size.annotations)
	}
	if !o.ViaScale || !step.Resizes() {
		return o.Patch(ctx, c, patch, step.To)
	}

	// Another write to the same object follows, and needs its new version.
	var reply metav1.PartialObjectMetadata
	err := c.Patch(ctx, o.Ref.Sub("scale"), patch, &reply)
	written := o.WithStep(step)
	written.Version.ResourceVersion = reply.ResourceVersion
	return written, err
}

// Patch returns the object as it is after a write that takes it to that state.
func (o *Object) Patch(ctx context.Context, c *kube.Client, patch kube.Patch, state sizing.State) (*Object, error) {
	written, err := o.Kind.reader.patch(ctx, c, o, patch)
	if err != nil {
		return nil, err
	}
	if c.DryRun {
		return o.WithState(state), nil // there was no reply
	}
	if o.ViaScale {
		written.Size = state.Size // that is not in the reply
	}
	return written, nil
}
