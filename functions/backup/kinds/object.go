package kinds

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file goes from a slot to the object that is its backup, and back.

// maxRetries is the schema's limit on spec.retries.
const maxRetries = 20

// SlotInName is in the name of every backup.
var SlotInName = regexp.MustCompile(`-(\d{8}t\d{6})(?:-|$)`)

// An Attempt is what a backup's name is made from.
type Attempt struct {
	Slot  time.Time
	Retry int32
	PVC   string
}

// Backup is what deciding needs of one, whatever its kind.
type Backup struct {
	retention.Backup
	Finished time.Time
	// Expires is when its own operator deletes it, if ever.
	Expires time.Time

	Version   kube.Version
	Owners    []metav1.OwnerReference
	Cause     string
	Snapshots string // the selector of those that hold its data
	DeletedAt time.Time
	// RestoreID and RestoreSize are what a drill's steps are told.
	RestoreID, RestoreSize string
	HasVerifiedLabel       bool
	// Recorded is its label upkeep.dev/outcome. Outcome is only what its status says now.
	Recorded string
	// IsHooked says that it was made under hooks, and IsCut that no later write can get into it.
	IsHooked, IsCut bool
	// Members are those of a VolumeGroupSnapshot.
	Members []Member
	// Problem is an error that its operator is still trying to get past.
	Problem string
	// MayBeSuccess says that it has succeeded by its kind's own rule, though not by the schedule's outcome.
	MayBeSuccess bool
	// HasSnapshotsOfVolumes is for Velero.
	HasSnapshotsOfVolumes bool
	// cluster and online are for CloudNativePG. online is "true", "false", or empty if the Cluster decides.
	cluster, online string
	// IsStuck says that it has failed, and is in the way of the next all the same.
	IsStuck bool
	// HalfDeleted says that its deletion began, and that nothing is going on with it.
	HalfDeleted     bool
	DeletionWarning string
}

// NameOf returns <schedule>-<slot>, then the retry and the PVC. Where that is too long, a hash stands for what is cut.
func (s *Series) NameOf(a Attempt) string {
	slot := "-" + a.Slot.UTC().Format(v1alpha1.SlotLayout)
	name := s.Name + slot
	if a.Retry > 0 {
		name += fmt.Sprintf("-retry%d", a.Retry)
	}
	if a.PVC != "" {
		name += "-" + a.PVC
	}
	if len(name) <= s.Adapter.NameLimit {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	tail := fmt.Sprintf("%s-%x", slot, sum[:5])
	head := s.Name[:min(len(s.Name), s.Adapter.NameLimit-len(tail))]
	return strings.TrimRight(head, "-.") + tail
}

// Identify reports whether the schedule made an object. The label is not enough,
// since a copy of a backup has it too: the name must be one that we would give.
func (s *Series) Identify(o *fieldpath.Object) (Attempt, bool) {
	if o.Labels[v1alpha1.LabelSchedule] != policy.ScheduleLabel(s.Name) {
		return Attempt{}, false
	}
	if s.Adapter.IsSyncedFromBucket && o.Labels[v1alpha1.LabelCluster] != s.cluster {
		return Attempt{}, false
	}
	pvc := sourcePVC.Text(o.Fields)
	for slot := range possibleSlots(o) {
		for retry := range int32(maxRetries + 1) {
			for _, a := range []Attempt{{Slot: slot, Retry: retry}, {Slot: slot, Retry: retry, PVC: pvc}} {
				if s.NameOf(a) == o.Name {
					return a, true
				}
			}
		}
	}
	return Attempt{}, false
}

// possibleSlots returns the one in an object's label, and whatever in its name looks like one.
func possibleSlots(o *fieldpath.Object) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		offer := func(text string) (wantsMore bool) {
			slot, err := time.Parse(v1alpha1.SlotLayout, text)
			return err != nil || yield(slot)
		}
		if !offer(o.Labels[v1alpha1.LabelSlot]) {
			return // nearly all end here, which spares a large list the pattern
		}
		for _, found := range SlotInName.FindAllStringSubmatch(o.Name, -1) {
			if !offer(found[1]) {
				return
			}
		}
	}
}

// NewBackup returns one that has just been started.
func (s *Series) NewBackup(a Attempt, started time.Time) Backup {
	return Backup{Backup: retention.Backup{Name: s.NameOf(a), Slot: a.Slot, Retry: a.Retry, PVC: a.PVC, Started: started}}
}

// readMetadata returns a backup that is still running, or false for an object that the schedule did not make.
func (s *Series) readMetadata(o *fieldpath.Object) (Backup, bool) {
	attempt, isOwn := s.Identify(o)
	if !isOwn {
		return Backup{}, false
	}
	started, err := time.Parse(time.RFC3339, o.Annotations[v1alpha1.AnnotationStarted])
	if err != nil {
		started = attempt.Slot
	}
	b := s.NewBackup(attempt, started.UTC())
	b.Version = kube.VersionOf(o)
	b.Owners = o.OwnerReferences
	b.MarkedKeep = policy.IsMarkedKeep(o)
	b.HasVerifiedLabel = o.Labels[v1alpha1.LabelVerified] == "true"
	b.IsHooked = o.Labels[v1alpha1.LabelHooked] != ""
	b.Recorded = o.Labels[v1alpha1.LabelOutcome]
	b.DeletedAt = instant.OrZero(o.DeletionTimestamp)
	b.Deleting = !b.DeletedAt.IsZero()
	return b, true
}

// read judges an object, and returns false for one that the schedule did not make.
func (s *Series) read(o *fieldpath.Object) (Backup, bool) {
	b, isOwn := s.readMetadata(o)
	if !isOwn {
		return Backup{}, false
	}
	k := s.Adapter
	b.ID = k.id.Text(o.Fields)
	b.RestoreID = cmp.Or(k.restoreID, k.id).Text(o.Fields)
	b.RestoreSize = k.restoreSize.Text(o.Fields)
	b.Base = k.base.Text(o.Fields)
	b.Expires = k.Expires.Time(o.Fields)
	b.HalfDeleted = k.beingDeleted.Holds(o.Fields) // unless observeMore finds who is at it
	b.Deleting = b.Deleting || b.HalfDeleted
	if k.readMore != nil {
		k.readMore(&b, o.Fields)
	}

	b.IsCut = k.cut.Text(o.Fields) != ""
	if k.succeeded.Holds(o.Fields) {
		b.Outcome, b.IsCut = retention.Succeeded, true
		b.Finished = instant.Latest(b.Started, k.finished.Time(o.Fields)).UTC()
		return b, true
	}
	b.Cause = wording.Shorten(k.cause.Text(o.Fields))
	b.Problem = wording.Shorten(k.problem.Text(o.Fields))
	b.MayBeSuccess = k.succeededAsBuiltIn.Holds(o.Fields)
	b.IsStuck = k.stuck.Holds(o.Fields)
	if b.IsStuck || k.failed.Holds(o.Fields) {
		b.Outcome = retention.Failed
	}
	return b, true
}

// Build returns the object to create.
func (s *Series) Build(a Attempt, now time.Time) *unstructured.Unstructured {
	template := s.Spec.Template
	o := &unstructured.Unstructured{}
	o.SetAPIVersion(template.APIVersion)
	o.SetKind(template.Kind)
	o.SetNamespace(s.Namespace)
	o.SetName(s.NameOf(a))

	spec := s.TemplateSpec()
	if s.Adapter.prepare != nil {
		s.Adapter.prepare(spec)
	}
	if a.PVC != "" {
		spec["source"] = map[string]any{"persistentVolumeClaimName": a.PVC}
	}
	if len(spec) > 0 || len(template.Spec.Raw) > 0 {
		o.Object["spec"] = spec
	}

	ownLabels := map[string]string{
		v1alpha1.LabelSchedule: policy.ScheduleLabel(s.Name),
		v1alpha1.LabelSlot:     a.Slot.UTC().Format(v1alpha1.SlotLayout),
	}
	if s.Adapter.IsSyncedFromBucket {
		ownLabels[v1alpha1.LabelCluster] = s.cluster
	}
	if s.HasHooks {
		ownLabels[v1alpha1.LabelHooked] = "true"
	}
	ownAnnotations := map[string]string{v1alpha1.AnnotationStarted: instant.Format(now)}
	theirLabels := kmap.ExcludeKeys(template.Metadata.Labels, v1alpha1.LabelVerified, v1alpha1.LabelOutcome, v1alpha1.LabelHooked)
	o.SetLabels(kmap.Union(theirLabels, ownLabels))
	o.SetAnnotations(kmap.Union(template.Metadata.Annotations, ownAnnotations))
	if s.Spec.DeletionPolicy == v1alpha1.DeletionDelete && !policy.IsMarkedKeep(o) {
		o.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: s.APIVersion, Kind: s.Kind, Name: s.Name, UID: s.UID}})
	}
	return o
}
