package cleanup

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// apply deletes the ripe Jobs, oldest first, and returns now if some are left.
func (f *Function) apply(ctx context.Context, verdicts []*verdict, now time.Time) (time.Time, error) {
	var ripe []*verdict
	for _, v := range slices.Backward(verdicts) {
		if v.rehearsal == nil && !v.by.peer && v.ripe(now) && !backingOff(v, now) {
			ripe = append(ripe, v)
		}
	}
	return policy.Each(ctx, f.env, ripe, func(v *verdict) (time.Time, error) {
		if chore.OutOfTime(ctx) {
			return now, nil
		}
		how := cmp.Or(v.by.Spec.PropagationPolicy, metav1.DeletePropagationBackground)
		err := f.env.Kube.Delete(ctx, kube.Jobs.Ref(v.job.namespace, v.job.name), v.job.version, how)
		switch {
		case kube.IsUnavailable(err):
			return time.Time{}, err
		case apierrors.IsConflict(err):
			return now, nil // it has changed, so the next pass decides anew
		case apierrors.IsNotFound(err):
			v.gone = true
		default:
			v.deleted, v.err = err == nil, err
		}
		return time.Time{}, nil
	})
}

// backingOff reports whether the Job may be one whose deletion failed. Those that expired since then go on.
func backingOff(v *verdict, now time.Time) bool {
	return policy.BackingOff(v.by, now) && !v.due.After(v.by.Status.Retry.LastTime.Time)
}
