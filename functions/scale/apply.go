package scale

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// patch is a JSON merge patch: a nil label is removed.
type patch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
}

func (f *Function) apply(ctx context.Context, t *target) (time.Time, error) {
	for attempt := 1; ; attempt++ {
		now := f.env.Now()
		o := decide(t, now)
		if o == nil {
			return time.Time{}, nil
		}
		if chore.OutOfTime(ctx) {
			return now, nil
		}
		if policy.BackingOff(o.plan, now) && !o.slot.After(o.plan.Status.Retry.LastTime.Time) {
			t.done, t.err = o, errWaiting
			return time.Time{}, nil
		}
		want := resize(t.workload, o)
		var body patch
		body.Metadata.ResourceVersion, body.Spec.Replicas = t.version.ResourceVersion, want.replicas
		body.Metadata.Labels = map[string]*string{v1alpha1.LabelSlot: new(o.slot.Format(v1alpha1.SlotLayout)), v1alpha1.LabelSavedReplicas: nil}
		if want.saved != nil {
			body.Metadata.Labels[v1alpha1.LabelSavedReplicas] = new(fmt.Sprint(*want.saved))
		}
		err := f.env.Kube.Patch(ctx, t.ref, body, nil)
		if apierrors.IsConflict(err) && attempt < policy.Attempts {
			var fresh *scalable
			if fresh, err = kube.Get[scalable](ctx, f.env.Kube, t.ref); err == nil {
				t.workload = readWorkload(t.ref.Resource, fresh)
				continue
			}
		}
		if kube.Unavailable(err) {
			return time.Time{}, err
		}
		t.done, t.err, t.at, t.change = o, err, f.env.Now(), fmt.Sprintf("%s %d -> %d", t.ref, t.replicas, want.replicas)
		return time.Time{}, nil
	}
}
