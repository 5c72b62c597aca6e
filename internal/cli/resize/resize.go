package resize

import (
	"cmp"
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Restore puts the saved size back, and says what changed. While a policy may have the workload as a target,
// the slot and the hold stay recorded, so that it leaves the workload alone until its next slot.
func (w *Workload) Restore(ctx context.Context, c *kube.Client) (string, error) {
	change, err := w.apply(ctx, c, w.restoreRequest)
	if err != nil || w.MayHavePolicy {
		return change, err
	}
	return change, w.withFreshTarget(ctx, c, func() error { return scale.Forget(ctx, c, w.Target) })
}

func (w *Workload) restoreRequest() sizing.Request {
	return sizing.Request{Goal: sizing.Goal{Restore: true}, Slot: w.AppliedSlot(), Hold: w.AppliedHold()}
}

// HasLeftovers reports whether Upkeep's marks are on a workload that no policy has as a target.
func (w *Workload) HasLeftovers() bool {
	return !w.MayHavePolicy && slices.ContainsFunc(w.Objects(), (*kinds.Object).HasMarks)
}

// Annotate has the function hold the workload at its original size until then, or until a later time that it already has.
// That, or an Override, comes before Wake, or the function would see a hold without a reason, and end it.
func (w *Workload) Annotate(ctx context.Context, c *kube.Client, until time.Time) (time.Time, error) {
	own, _ := time.Parse(time.RFC3339, w.UserFacingObject().AwakeUntil) // one that cannot be read is replaced
	until = instant.Latest(until, own)
	var annotate kube.Patch
	annotate.Annotate(map[string]*string{v1alpha1.AnnotationAwakeUntil: new(instant.Format(until))})
	return until, c.Patch(ctx, w.UserFacingObject().Ref, annotate, nil)
}

// Wake gives the workload its original size, and says what changed. It never makes it smaller.
func (w *Workload) Wake(ctx context.Context, c *kube.Client, until time.Time) (string, error) {
	change, err := w.apply(ctx, c, func() sizing.Request {
		goal := sizing.Goal{Restore: true, AtLeastOriginal: true}
		request := sizing.Request{
			Goal: goal, NeverShrinks: true, Slot: w.AppliedSlot(), NextSlot: until, Hold: target.HoldAwake, Stage: w.Stage(),
		}
		if w.HasStages() || w.IsPausedByUpkeep() {
			request.StageStarted = c.Now().Truncate(time.Second) // the next stage, and the wait for KEDA, count from this
		}
		return request
	})
	if err == nil {
		err = w.StartFailure(c.Now())
	}
	willHaveRule := (w.HasPolicy || w.MayHaveHiddenPolicy) && !w.IsMarkedKeep()
	restoringWouldShrinkIt := w.Describe(w.Steps(w.restoreRequest())) != ""
	if err != nil || willHaveRule || restoringWouldShrinkIt {
		return change, err
	}
	// No rule will follow the hold, and clear the saved size.
	_, err = w.apply(ctx, c, func() sizing.Request {
		return sizing.Request{Goal: sizing.Goal{Restore: true}, Slot: w.AppliedSlot()}
	})
	return change, err
}

// IsAsleep reports whether the workload is at 0, suspended or paused, whoever took it there.
func (w *Workload) IsAsleep() bool {
	return w.Workload != nil && w.Workload.IsAsleep()
}

// IsStopped reports whether it is asleep, and not because of Upkeep.
func (w *Workload) IsStopped() bool {
	return w.IsAsleep() && w.Original() == "" || w.WasStoppedByOwner()
}

// WasStoppedByOwner reports whether it is at 0 with no other saved size, so that nothing can wake it.
func (w *Workload) WasStoppedByOwner() bool {
	o := w.Workload
	return o != nil && !w.HasUnknownSize() && o.HasNoSizeToWakeAt(o.Measure)
}

// apply carries out the request if the workload has a saved size, and leaves its size to the deploy tools.
func (w *Workload) apply(ctx context.Context, c *kube.Client, request func() sizing.Request) (change string, err error) {
	err = w.withFreshTarget(ctx, c, func() (err error) {
		if err := w.Damage(); err != nil {
			return err
		}
		if w.Original() != "" {
			target, steps, err := scale.Prepare(ctx, c, w.Target, request())
			if err != nil {
				return err
			}
			// An earlier attempt may have made the change, and met its conflict only on a label.
			change = cmp.Or(change, target.Describe(steps))
			if w.Target, err = scale.Write(ctx, c, target, steps); err != nil {
				return err
			}
		}
		w.Target, err = scale.HandBack(ctx, c, w.Target)
		return err
	})
	return change, err
}

func (w *Workload) handBack(ctx context.Context, c *kube.Client) error {
	return w.withFreshTarget(ctx, c, func() (err error) {
		w.Target, err = scale.HandBack(ctx, c, w.Target)
		return err
	})
}

// withFreshTarget reads the workload again before it writes, and after each conflict.
func (w *Workload) withFreshTarget(ctx context.Context, c *kube.Client, write func() error) error {
	return reconcile.Repeat(kube.IsStale, func() (err error) {
		if w.Target, err = scale.Reread(ctx, c, w.Target); err != nil {
			return err
		}
		return write()
	})
}
