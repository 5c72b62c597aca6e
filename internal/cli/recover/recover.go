// Package recover is what `recover` does: it writes the manifests that restore a backup beside the original.
package recover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	backupkinds "upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// A Request says what to restore, and as what.
type Request struct {
	// Without a Backup or a Slot, it is for the newest whole slot.
	Backup, Slot string
	NewName      string
	Warn         func(format string, args ...any)
}

// fields are those of a kind that cannot be imported.
type fields = map[string]any

// A recovery is that of one backup.
type recovery struct {
	kube     *kube.Client
	schedule *run.Schedule
	backup   *fieldpath.Object
	newName  string
	warn     func(format string, args ...any)
}

// kinds has the function that writes the manifest, for each kind of backup.
var kinds = map[schema.GroupKind]func(recovery, context.Context) (*unstructured.Unstructured, error){
	catalog.VolumeSnapshots.GroupKind():      recovery.claim,
	catalog.VolumeGroupSnapshots.GroupKind(): recovery.claim,
	catalog.VeleroBackups.GroupKind():        recovery.veleroRestore,
	catalog.PostgresBackups.GroupKind():      recovery.postgresCluster,
}

// manifestsFor only reads.
func manifestsFor(ctx context.Context, env reconcile.Env, s *run.Schedule, request Request) ([]*unstructured.Unstructured, error) {
	if s.Invalid != nil {
		return nil, fmt.Errorf("the schedule is invalid: %w", s.Invalid)
	}
	if s.ReadFault != nil {
		return nil, errors.New(s.ReadFault.Message)
	}
	write, isKnown := kinds[s.Resource.GroupKind()]
	if !isKnown {
		return nil, fmt.Errorf("only its author knows how to restore what a %s has stored; see docs/guides/restoring.md", s.Resource.Kind)
	}
	chosen, err := choose(new(run.Decide(s, env.Now())), request)
	if err != nil {
		return nil, err
	}
	resource, sources := s.Resource, []backupkinds.Member{}
	for _, b := range chosen {
		sources = append(sources, backupkinds.Member{Name: b.Name, PVC: b.PVC})
	}
	if backupkinds.IsGroup(s.Spec.Template) {
		if resource, sources = catalog.VolumeSnapshots.Resource, chosen[0].Members; len(sources) == 0 {
			return nil, fmt.Errorf("group %s owns no VolumeSnapshot", chosen[0].Name)
		}
	}

	var manifests []*unstructured.Unstructured
	for _, b := range sources {
		r := recovery{kube: env.Kube, schedule: s, newName: request.NewName, warn: request.Warn}
		if len(sources) > 1 {
			r.newName += "-" + b.PVC
		}
		if r.backup, err = kube.Get[fieldpath.Object](ctx, env.Kube, resource.Ref(s.Namespace, b.Name)); err != nil {
			return nil, err
		}
		manifest, err := write(r, ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.Name, err)
		}
		manifests = append(manifests, manifest)
	}
	return manifests, nil
}

func choose(d *run.Decision, request Request) ([]run.Judged, error) {
	backups := d.Backups
	if request.Backup != "" {
		i := slices.IndexFunc(backups, func(b run.Judged) bool { return b.Name == request.Backup })
		switch {
		case i < 0:
			return nil, fmt.Errorf("the schedule has no backup %q; upkeep backups lists them", request.Backup)
		case backups[i].Outcome == retention.Unknown && backups[i].Backup.Outcome == retention.Succeeded && !backups[i].Deleting:
			request.Warn("it is not known whether %s was cut while its hooks held the application still", request.Backup)
		case !backups[i].Outcome.HasSucceeded() || backups[i].Deleting:
			return nil, fmt.Errorf("backup %s has not succeeded, or is being deleted", request.Backup)
		case !isRestorable(backups[i]):
			request.Warn("%s had succeeded, and does not say so now; the restore may have to wait for it", request.Backup)
		}
		return backups[i : i+1], nil
	}

	successes := slices.DeleteFunc(slices.Clone(backups), func(b run.Judged) bool { return !isRestorable(b) })
	if len(successes) == 0 {
		return nil, errors.New("the schedule has no backup that has succeeded")
	}
	if request.Slot != "" {
		return ofSlot(backups, request)
	}
	// The snapshots of one slot belong together, so a whole slot comes before newer ones that lack a PVC.
	if whole := d.NewestWholeSlot(); successes[0].Slot.After(whole) && !whole.IsZero() {
		request.Warn("the slots after %s lack some PVC, so this restores that one", instant.Format(whole))
		successes = slices.DeleteFunc(successes, func(b run.Judged) bool { return b.Slot.After(whole) })
	}
	var chosen []run.Judged
	claims := sets.New[string]()
	for _, b := range successes {
		if claims.Has(b.PVC) {
			continue
		}
		claims.Insert(b.PVC)
		chosen = append(chosen, b)
		proven := slices.IndexFunc(successes, func(other run.Judged) bool { return other.PVC == b.PVC && other.Verified })
		if proven >= 0 && !b.Verified {
			request.Warn("%s has not passed a drill; the newest that has is %s", b.Name, successes[proven].Name)
		}
		if !b.Slot.Equal(chosen[0].Slot) {
			request.Warn("%s is older than the others, from %s", b.Name, instant.Format(b.Slot))
		}
	}
	return chosen, nil
}

// ofSlot returns the last success of each PVC in the slot that was asked for.
func ofSlot(backups []run.Judged, request Request) (chosen []run.Judged, _ error) {
	slot, err := time.Parse(v1alpha1.SlotLayout, request.Slot)
	if err != nil {
		if slot, err = time.Parse(time.RFC3339, request.Slot); err != nil {
			return nil, fmt.Errorf("--slot %q is not a time like 20270104t020000 or 2027-01-04T02:00:00Z", request.Slot)
		}
	}
	all, restorable := sets.New[string](), sets.New[string]()
	for _, b := range backups {
		all.Insert(b.PVC)
		if b.Slot.Equal(slot) && isRestorable(b) && !restorable.Has(b.PVC) {
			restorable.Insert(b.PVC)
			chosen = append(chosen, b)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("the slot of %s has no backup that has succeeded; upkeep backups lists them", instant.Format(slot))
	}
	if lacking := all.Difference(restorable); lacking.Len() > 0 {
		request.Warn("that slot has no snapshot of %s", wording.FirstFew(sets.List(lacking), ", "))
	}
	return chosen, nil
}

func isRestorable(b run.Judged) bool {
	return b.Outcome == retention.Succeeded && !b.Deleting
}

func (r recovery) text(path fieldpath.Path) string {
	return path.Text(r.backup.Fields)
}

// newObject refuses a name that is in use, since applying the manifest would then change what has it.
func (r recovery) newObject(ctx context.Context, resource kube.Resource, spec fields) (*unstructured.Unstructured, error) {
	ref := resource.Ref(r.backup.Namespace, r.newName)
	if err := r.checkIsFree(ctx, ref); err != nil {
		return nil, err
	}
	o := &unstructured.Unstructured{Object: fields{"spec": spec}}
	o.SetAPIVersion(resource.TypeMeta().APIVersion)
	o.SetKind(resource.Kind)
	o.SetNamespace(ref.Namespace)
	o.SetName(ref.Name)
	return o, nil
}

func (r recovery) checkIsFree(ctx context.Context, ref kube.Ref) error {
	existing, err := kube.Find[kube.Metadata](ctx, r.kube, ref)
	if existing != nil {
		return fmt.Errorf("%s exists; choose another --name", ref)
	}
	if err != nil {
		r.warn("make sure that there is no %s yet: %v", ref, err)
	}
	return nil
}

// findOriginal returns one that is empty if it is gone, as it may be on the worst day. Only then is its name free.
func (r recovery) findOriginal(ctx context.Context, resource kube.Resource, name string) (*fieldpath.Object, error) {
	original, err := kube.Find[fieldpath.Object](ctx, r.kube, resource.Ref(r.backup.Namespace, name))
	if name == r.newName && err != nil {
		return nil, fmt.Errorf("%s is the name of the original, which may still exist; choose another --name: %w", name, err)
	}
	if original == nil {
		r.warn("the original %s %q cannot be read, so check the new one's spec by hand", resource.Kind, name)
		return &fieldpath.Object{}, nil
	}
	return original, nil
}

// specOf returns a copy that may be edited.
func specOf(o *fieldpath.Object) fields {
	spec, _, _ := unstructured.NestedMap(o.Fields, "spec")
	if spec == nil {
		return fields{}
	}
	return spec
}
