package scale

import (
	"context"
	"errors"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file lets Upkeep live with deploy tools. Server-side apply fails on a field that another manager owns, and
// one write cannot both change a field and disown it. So a second write follows each resize.
// It comes at once for an object that is deployed in that way. For the others it waits until no resize does.

// HandBack gives up Upkeep's ownership of a target's size, and saves an original that a deploy has set.
// It also takes off the label for which other stages have no more use, and renews that of the next slot.
func HandBack(ctx context.Context, c *kube.Client, t target.Target) (target.Target, error) {
	if t.IsHandedBack() {
		return t, nil
	}
	var err error
	// Its controller has nearly always written its status since the resize, so this read also saves a conflict.
	if slices.ContainsFunc(t.Objects(), func(o *kinds.Object) bool { return o.MustRelease && o.Released == nil }) {
		if t, err = Reread(ctx, c, t); err != nil {
			return t, err
		}
	}
	if t.HasUnknownSize() && t.Workload.HasSaved {
		if t, err = ReadScale(ctx, c, t); err != nil {
			return t, err
		}
	}
	for _, part := range t.Parts() {
		o := t.Part(part)
		tidy := o.State
		if o.DamagedLabel == "" {
			tidy = o.WithOriginalSaved()
		}
		tidy.NextSlot = t.NextSlotOf(o)
		if t.HasEndedItsStage() {
			tidy.StageStarted = time.Time{}
		}
		patch := o.MarkPatch(tidy)
		patch.Metadata.ManagedFields = o.Released
		if o.Released == nil && len(patch.Metadata.Labels)+len(patch.Metadata.Annotations) == 0 {
			continue
		}
		written, err := o.Patch(ctx, c, patch, tidy)
		if err != nil {
			return t, err
		}
		t = t.With(part, written)
	}
	return t, nil
}

// FollowUp hands the sizes back, and deletes the Overrides that are over.
func (n *namespaceWork) FollowUp() []reconcile.Task {
	var tasks []reconcile.Task
	for _, work := range n.targets {
		if p := work.handingBackPolicy(); p != nil {
			tasks = append(tasks, work.handBackTask(p))
		}
	}
	return append(tasks, n.seen.overrides.Deletions(n.pass.Env, n.Name, override.Scale, n.Now)...)
}

// handBackIfUrgent keeps a conflict as short as the writes to this one target. If it fails, FollowUp tries again.
func (w *targetWork) handBackIfUrgent(ctx context.Context) {
	mayConflict := func(o *kinds.Object) bool { return o.MustRelease && o.MayConflict }
	if !slices.ContainsFunc(w.target.Objects(), mayConflict) || w.pass.Kube.DryRun {
		return
	}
	_ = reconcile.Repeat(kube.IsStale, func() error {
		handedBack, err := HandBack(ctx, w.pass.Kube, w.target)
		if err == nil {
			w.target = handedBack
		}
		return err
	})
}

// handingBackPolicy returns the policy in whose name the target is to be tidied now, if it is.
func (w *targetWork) handingBackPolicy() *rules.Policy {
	policies := w.target.LiveOrReleasing()
	hasFailed := slices.ContainsFunc(w.results, func(r target.Result) bool { return r.Tried })
	if len(policies) == 0 || hasFailed || w.unfinished != nil || w.target.IsHandedBack() || w.pass.Kube.DryRun {
		return nil
	}
	p := policies[0]
	wasWritten := slices.ContainsFunc(w.results, func(r target.Result) bool { return r.Change != "" })
	if failure := p.BackingOffFrom(w.target.Ref(), time.Time{}); failure != nil && !wasWritten {
		w.results = append(w.results, target.Result{Policy: p, Failure: failure})
		return nil
	}
	return p
}

func (w *targetWork) handBackTask(p *rules.Policy) reconcile.Task {
	var isRepeat bool
	return reconcile.Task{
		Apply: func(ctx context.Context) (err error) {
			target := w.target
			if isRepeat {
				target, err = Reread(ctx, w.pass.Kube, target)
			}
			if err == nil {
				target, err = HandBack(ctx, w.pass.Kube, target)
			}
			if err == nil && slices.ContainsFunc(w.target.Objects(), (*kinds.Object).HasUnsavedDeploy) {
				w.target = target // the savings go by its new original
			}
			if errors.Is(err, ErrDeleted) {
				return reconcile.ErrPostponed // the next pass finds what is left of the target
			}
			return kube.IgnoreNotFound(err)
		},
		// The read is left to Apply, so that thousands of tasks do not each keep their result.
		Refresh: func(context.Context) error {
			isRepeat = true
			return nil
		},
		Done: func(err error) {
			if reconcile.IsFault(err) {
				w.results = append(w.results, target.Result{Policy: p, Failure: target.NotHandedBack(w.target, err), Tried: true})
			}
		},
	}
}

// Forget takes Upkeep's marks off a target that is at its original size.
func Forget(ctx context.Context, c *kube.Client, t target.Target) error {
	if t.HasSaved() {
		return nil // a new policy has just resized it
	}
	for _, o := range t.Members() {
		isOnlyAnnotated := o == t.Companion
		if !o.HasMarks() || isOnlyAnnotated && o.AwakeUntil == "" {
			continue
		}
		var patch kube.Patch
		if !isOnlyAnnotated {
			patch = o.MarkPatch(sizing.State{})
		}
		patch.Annotate(map[string]*string{v1alpha1.AnnotationAwakeUntil: nil})
		if err := c.Patch(ctx, o.Ref, patch, nil); err != nil {
			return err
		}
	}
	return nil
}
