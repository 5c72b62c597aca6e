package scale

import (
	"context"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
)

// sizeSpec is all of a spec that scale may write.
type sizeSpec struct {
	Replicas    *int32 `json:"replicas,omitempty"`
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	Suspend     *bool  `json:"suspend,omitempty"`
}

// take stops at the first step that fails.
func take(ctx context.Context, c *kube.Client, steps []step) error {
	for _, s := range steps {
		if err := write(ctx, c, s); err != nil {
			return err
		}
	}
	return nil
}

// write takes one step, provided that the object is as it was read.
func write(ctx context.Context, c *kube.Client, s step) error {
	o, ref := s.object, s.object.ref
	p := kube.PatchOf(o.version)
	p.Metadata.Labels = map[string]*string{}
	before, after := o.labels(o.state), o.labels(s.to)
	for key := range before {
		p.Metadata.Labels[key] = nil
	}
	for key, value := range after {
		if p.Metadata.Labels[key] = &value; before[key] == value {
			delete(p.Metadata.Labels, key)
		}
	}
	switch to := s.to.size; {
	case !s.resizes():
	case o.shape == autoscaler:
		p.Spec = sizeSpec{MinReplicas: &to.min, MaxReplicas: &to.max}
	case o.shape == cronJob:
		p.Spec = sizeSpec{Suspend: new(to.max == 0)}
	case o.shape == custom:
		p.Spec, ref = sizeSpec{Replicas: &to.max}, ref.Sub("scale")
	default:
		p.Spec = sizeSpec{Replicas: &to.max}
	}
	var reply *metav1.PartialObjectMetadata
	var into any
	if o.shape == custom { // only there is a write followed by another
		reply = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: o.version.ResourceVersion}}
		into = reply
	}
	if err := c.Patch(ctx, ref, p, into); err != nil {
		return err
	}
	if o.state = s.to; reply != nil {
		o.version.ResourceVersion = reply.ResourceVersion
	}
	return nil
}

// readScale fills in the size of a custom resource.
func readScale(ctx context.Context, c *kube.Client, o *object) error {
	scale, err := kube.Get[autoscalingv1.Scale](ctx, c, o.ref.Sub("scale"))
	if err != nil {
		return err
	}
	if scale.ResourceVersion != o.version.ResourceVersion {
		return kube.ErrChanged
	}
	o.size = exactly(scale.Spec.Replicas)
	return nil
}
