package scale

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file lets Upkeep live with deploy tools. Server-side apply fails on a field that another manager owns, and
// one write cannot both change a field and disown it. So a second write follows each resize, when nothing is urgent.

// readOwnership notes who has set the object's size, and whether Upkeep has any of it to give up.
func (o *Object) readOwnership(source metav1.Object) {
	if o.isKeptByAPolicy() {
		return // it is ours altogether
	}
	if !o.HasSaved && o.Hold == "" && o.Slot.IsZero() && !kube.WasWrittenByUs(source) {
		return // most objects end here, since no rule has touched them
	}
	for _, entry := range source.GetManagedFields() {
		if entry.Subresource == "status" {
			continue
		}
		owned := o.fields.ownedBy(entry)
		switch {
		case !owned.Any():
		case entry.Manager == kube.FieldManager:
			o.Ours = o.Ours.Or(owned)
		case policy.IsDeploy(entry):
			o.Deployed = o.Deployed.Or(owned)
			o.sizedBy = entry.Manager
		default:
			o.sizedBy = entry.Manager
		}
	}
	// Argo CD is told to ignore the fields that Upkeep owns. Without that, it would undo the resize.
	argoNeedsIt := o.HasSaved && policy.IsTrackedByArgo(source)
	if !argoNeedsIt {
		o.released = kube.Disown(source.GetManagedFields(), kube.FieldPath{"spec"}, o.fields.off)
		o.mustRelease = o.released != nil
	}
}

func (f sizeFields) ownedBy(entry metav1.ManagedFieldsEntry) sizing.Owned {
	owned := sizing.Owned{Min: kube.Owns(entry, f.min), Switch: kube.Owns(entry, f.off)}
	owned.Max = owned.Min
	if !slices.Equal(f.min, f.max) {
		owned.Max = kube.Owns(entry, f.max)
	}
	return owned
}

// hasUnsavedDeploy reports whether a deploy has, or may have, set an original that the labels do not show yet.
// It must be saved soon: the next change by hand, or by an autoscaler, would leave no trace of it.
func (o *Object) hasUnsavedDeploy() bool {
	if o.damagedLabel != "" {
		return false
	}
	if o.ViaScale {
		return o.HasSaved && o.Deployed.Any()
	}
	return o.WithOriginalSaved() != o.State
}

// IsTidy reports whether Tidy would have nothing to do.
func (t Target) IsTidy() bool {
	isUntidy := func(o *Object) bool { return o.mustRelease || o.hasUnsavedDeploy() }
	return !slices.ContainsFunc(t.Objects(), isUntidy) && !t.hasEndedItsStage()
}

// Tidy gives up Upkeep's ownership of a target's size, and saves an original that a deploy has set.
// It also takes off the label for which other stages have no more use.
func Tidy(ctx context.Context, c *kube.Client, t Target) (Target, error) {
	if t.IsTidy() {
		return t, nil
	}
	var err error
	// Its controller has nearly always written its status since the resize, so this read also saves a conflict.
	if slices.ContainsFunc(t.Objects(), func(o *Object) bool { return o.mustRelease && o.released == nil }) {
		if t, err = Reread(ctx, c, t); err != nil {
			return t, err
		}
	}
	if t.HasUnknownSize() && t.Workload.HasSaved {
		if t, err = ReadScale(ctx, c, t); err != nil {
			return t, err
		}
	}
	for _, part := range t.parts() {
		o := t.part(part)
		tidy := o.State
		if o.damagedLabel == "" {
			tidy = o.WithOriginalSaved()
		}
		if t.hasEndedItsStage() {
			tidy.StageStarted = time.Time{}
		}
		patch := o.markPatch(tidy)
		patch.Metadata.ManagedFields = o.released
		if o.released == nil && len(patch.Metadata.Labels)+len(patch.Metadata.Annotations) == 0 {
			continue
		}
		written, err := o.patch(ctx, c, patch, tidy)
		if err != nil {
			return t, err
		}
		t = t.with(part, written)
	}
	return t, nil
}

// FollowUp hands the sizes back.
func (n *namespaceWork) FollowUp() []reconcile.Task {
	var tasks []reconcile.Task
	for _, work := range n.targets {
		if p := work.tidyingPolicy(); p != nil {
			tasks = append(tasks, work.tidyTask(p))
		}
	}
	return tasks
}

// tidyingPolicy returns the policy in whose name the target is to be tidied now, if it is.
func (w *targetWork) tidyingPolicy() *Policy {
	policies := w.target.liveOrReleasing()
	hasFailed := slices.ContainsFunc(w.results, func(r result) bool { return r.tried })
	if len(policies) == 0 || hasFailed || w.unfinished != nil || w.target.IsTidy() || w.pass.Kube.DryRun {
		return nil
	}
	p := policies[0]
	wasWritten := slices.ContainsFunc(w.results, func(r result) bool { return r.change != "" })
	if failure := p.backingOffFrom(w.target.Ref(), time.Time{}); failure != nil && !wasWritten {
		w.results = append(w.results, result{policy: p, failure: failure})
		return nil
	}
	return p
}

func (w *targetWork) tidyTask(p *Policy) reconcile.Task {
	var isRepeat bool
	return reconcile.Task{
		Apply: func(ctx context.Context) (err error) {
			target := w.target
			if isRepeat {
				target, err = Reread(ctx, w.pass.Kube, target)
			}
			if err == nil {
				target, err = Tidy(ctx, w.pass.Kube, target)
			}
			if err == nil && slices.ContainsFunc(w.target.Objects(), (*Object).hasUnsavedDeploy) {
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
				w.results = append(w.results, result{policy: p, failure: notHandedBack(w.target, err), tried: true})
			}
		},
	}
}

// UndoingDeploy returns the field manager whose deploy the steps would undo, if they would.
func (t Target) UndoingDeploy(steps []sizing.Step) string {
	for _, step := range steps {
		if o := t.part(step.Part); o.IsUndoneByDeploy(step) {
			return o.sizedBy
		}
	}
	return ""
}

// wasDeployed reports whether a deploy tool has written any of the target's size since Upkeep did.
func (t Target) wasDeployed() bool {
	return slices.ContainsFunc(t.Objects(), func(o *Object) bool { return o.Deployed.Any() })
}
