package kinds

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// readOwnership notes who has set the object's size, and whether Upkeep has any of it to give up.
func (o *Object) readOwnership(source metav1.Object) {
	if o.IsKeptByAPolicy() {
		return // it is ours altogether
	}
	if !o.HasSaved && o.Hold == "" && o.Slot.IsZero() && !kube.WasWrittenByUs(source) {
		return // most objects end here, since no rule has touched them
	}
	for _, entry := range source.GetManagedFields() {
		if entry.Subresource == "status" {
			continue
		}
		owned, gitOps := o.fields.ownedBy(entry), policy.GitOpsSourceOf(source, entry.Manager)
		o.MayConflict = o.MayConflict || entry.Operation == metav1.ManagedFieldsOperationApply && gitOps == nil
		switch {
		case !owned.Any():
		case entry.Manager == kube.FieldManager:
			o.Ours = o.Ours.Or(owned)
		case gitOps != nil:
			o.FromGit, o.AppliedBy = o.FromGit.Or(owned), gitOps
			fallthrough
		case policy.IsDeploy(entry):
			o.Deployed = o.Deployed.Or(owned)
			o.SizedBy = entry.Manager
		default:
			o.SizedBy = entry.Manager
		}
	}
	// Argo CD is told to ignore the fields that Upkeep owns. Without that, it would undo the resize.
	argoNeedsIt := o.HasSaved && policy.IsTrackedByArgo(source)
	if !argoNeedsIt {
		o.Released = kube.Disown(source.GetManagedFields(), kube.FieldPath{"spec"}, o.fields.off)
		o.MustRelease = o.Released != nil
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

// HasUnsavedDeploy reports whether a deploy has, or may have, set an original that the labels do not show yet.
// It must be saved soon: the next change by hand, or by an autoscaler, would leave no trace of it.
func (o *Object) HasUnsavedDeploy() bool {
	if o.DamagedLabel != "" {
		return false
	}
	if o.ViaScale {
		return o.HasSaved && o.Deployed.Any()
	}
	return o.WithOriginalSaved() != o.State
}

// IsReverted reports whether Flux or Argo CD has undone the size that Upkeep gave the object.
func (o *Object) IsReverted() bool {
	if o.ViaScale {
		return o.AppliedBy != nil && o.Reverted // its size may not have been read
	}
	return o.AppliedBy != nil && o.WithOriginalSaved().Reverted
}

// SizePointers returns the fields that hold the size, as JSON pointers.
func (o *Object) SizePointers() (pointers []string) {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	for _, path := range []kube.FieldPath{o.fields.min, o.fields.max, o.fields.off} {
		var pointer string
		for _, name := range path {
			pointer += "/" + escape.Replace(name)
		}
		if pointer != "" {
			pointers = append(pointers, pointer)
		}
	}
	return slices.Compact(pointers)
}
