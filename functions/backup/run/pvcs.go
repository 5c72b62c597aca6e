package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/wording"
)

// This file says which PersistentVolumeClaims a claimSelector backs up, and what has become of those that it once did.

// MaxPVCs bounds the status, which names the PVCs that are pending.
const MaxPVCs = 1000

// A PVC is a PersistentVolumeClaim.
type PVC struct {
	Name    string
	Created time.Time
	Labels  labels.Set
	size    string
	// HasVolume is false until it has been bound. It then has no data, and a snapshot of it would never get ready.
	HasVolume bool
	// IsExcluded says that its annotation asks for no backups.
	IsExcluded bool
}

// An OtherPVC is one that exists, and that the schedule does not back up.
type OtherPVC struct {
	PVC
	IsMatched bool
}

// ReadPVC returns false for one that is being deleted, or is a drill's.
func ReadPVC(pvc *corev1.PersistentVolumeClaim) (PVC, bool) {
	_, isOfDrill := pvc.Labels[v1alpha1.LabelDrill]
	return PVC{
		Name:       pvc.Name,
		Created:    pvc.CreationTimestamp.UTC(),
		Labels:     pvc.Labels,
		size:       pvc.Spec.Resources.Requests.Storage().String(),
		HasVolume:  pvc.Spec.VolumeName != "" || pvc.Status.Phase == corev1.ClaimBound,
		IsExcluded: strings.EqualFold(pvc.Annotations[v1alpha1.AnnotationBackup], "false"),
	}, pvc.DeletionTimestamp == nil && !isOfDrill
}

func (s *Schedule) namesOfPVCs() (names []string) {
	for _, c := range s.PVCs {
		names = append(names, c.Name)
	}
	return names
}

func (s *Schedule) selectedPVCs() sets.Set[string] {
	return sets.New(s.namesOfPVCs()...)
}

// formerPVCs returns the names of the backups of each PVC that has some, and gets no more.
func (s *Schedule) formerPVCs() map[string][]string {
	if s.OtherPVCs == nil {
		return nil // the PVCs have not been read
	}
	selected := s.selectedPVCs()
	former := map[string][]string{}
	for _, b := range s.Backups {
		if b.PVC != "" && !b.Deleting && !selected.Has(b.PVC) {
			former[b.PVC] = append(former[b.PVC], b.Name)
		}
	}
	return former
}

// droppedPVCs are those that had backups, still exist or exist again, and that nothing backs up any more.
func (s *Schedule) droppedPVCs() []string {
	hadBackups := sets.KeySet(s.formerPVCs())
	for _, b := range s.Backups {
		for _, m := range b.Members {
			hadBackups.Insert(m.PVC)
		}
	}
	var dropped []string
	for _, name := range sets.List(hadBackups) {
		c, exists := s.OtherPVCs[name]
		if exists && !c.IsMatched && !c.IsExcluded && !s.aPeerSelects(c.PVC) {
			dropped = append(dropped, name)
		}
	}
	return dropped
}

// describeDroppedPVCs returns nothing if there are none.
func (s *Schedule) describeDroppedPVCs() string {
	dropped := s.droppedPVCs()
	if len(dropped) == 0 {
		return ""
	}
	selector := "claimSelector"
	if s.Spec.ClaimSelector == nil {
		selector = "the group's selector"
	}
	return fmt.Sprintf("%s no longer matches PersistentVolumeClaim %s, which had backups; "+
		`give it its labels back, or annotation %s: "false" if it needs no more`,
		selector, wording.FirstFew(dropped, ", "), v1alpha1.AnnotationBackup)
}

// deletedPVCWarnings name the snapshots that retention keeps for good, since no newer ones will take their places.
func (s *Schedule) deletedPVCWarnings() []string {
	if !s.retention.AreSet() {
		return nil
	}
	former := s.formerPVCs()
	var warnings []string
	for _, name := range slices.Sorted(maps.Keys(former)) {
		if _, exists := s.OtherPVCs[name]; !exists {
			warnings = append(warnings, fmt.Sprintf("PersistentVolumeClaim %s is gone, so its last snapshots stay until you delete them: %s",
				name, wording.FirstFew(former[name], ", ")))
		}
	}
	return warnings
}

// whyPVCGetsNoMore is for a PVC in formerPVCs.
func (s *Schedule) whyPVCGetsNoMore(name string) string {
	if _, exists := s.OtherPVCs[name]; exists {
		return fmt.Sprintf("PersistentVolumeClaim %s gets no newer snapshots", name)
	}
	return fmt.Sprintf("PersistentVolumeClaim %s is gone", name)
}
