package resize

import (
	"cmp"
	"context"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Restore puts the saved size back, and says what changed.
// The slot and the hold stay recorded, so a policy leaves the workload alone until its next slot.
func (w *Workload) Restore(ctx context.Context, c *kube.Client) (string, error) {
	return w.apply(ctx, c, func() sizing.Request {
		return sizing.Request{Goal: sizing.Goal{Restore: true}, Slot: w.AppliedSlot(), Hold: w.AppliedHold()}
	})
}

// Wake holds the workload at its original size until then, and says what changed.
func (w *Workload) Wake(ctx context.Context, c *kube.Client, until time.Time) (string, error) {
	// The annotation comes first, or the function would see a hold without a reason, and end it.
	var annotate kube.Patch
	annotate.Metadata.Annotations = map[string]string{v1alpha1.AnnotationAwakeUntil: instant.Format(until)}
	if err := c.Patch(ctx, w.Ref(), annotate, nil); err != nil {
		return "", err
	}
	if w.wasPutToSleepByHand() {
		return w.Ref().String() + " stays at 0, since it has no saved size", nil
	}
	if !w.HasPolicy {
		return w.Restore(ctx, c) // no rule would follow the hold, and clear the saved size
	}
	return w.apply(ctx, c, func() sizing.Request {
		return sizing.Request{Goal: sizing.Goal{Restore: true}, Slot: w.AppliedSlot(), Hold: scale.HoldAwake, KeepSaved: true}
	})
}

func (w *Workload) wasPutToSleepByHand() bool {
	o := w.Workload
	return o != nil && o.Measure == sizing.Replicas && !w.HasUnknownSize() && o.Size.Max == 0 && !o.HasSaved
}

// apply reads the workload again, and carries out the request if it has a saved size.
func (w *Workload) apply(ctx context.Context, c *kube.Client, request func() sizing.Request) (change string, err error) {
	err = pass.Repeat(kube.IsStale, func() (err error) {
		if w.Target, err = scale.Reread(ctx, c, w.Target); err != nil {
			return err
		}
		if err := w.Damage(); err != nil || w.Original() == "" {
			return err
		}
		target, steps, err := scale.Prepare(ctx, c, w.Target, request())
		if err != nil {
			return err
		}
		// An earlier attempt may have made the change, and met its conflict only on a label.
		change = cmp.Or(change, target.Describe(steps))
		w.Target, err = scale.Write(ctx, c, target, steps)
		return err
	})
	return change, err
}
