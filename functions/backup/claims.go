package backup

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
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file says which PersistentVolumeClaims a claimSelector backs up, and what has become of those that it once did.

// maxClaims bounds the status, which names the claims that are pending.
const maxClaims = 1000

// A claim is a PersistentVolumeClaim.
type claim struct {
	name    string
	created time.Time
	labels  labels.Set
	size    string
	// hasVolume is false until it has been bound. It then has no data, and a snapshot of it would never get ready.
	hasVolume bool
	// isExcluded says that its annotation asks for no backups.
	isExcluded bool
}

// An otherClaim is one that exists, and that the schedule does not back up.
type otherClaim struct {
	claim
	isMatched bool
}

func readClaim(pvc *corev1.PersistentVolumeClaim) (claim, bool) {
	_, isOfDrill := pvc.Labels[v1alpha1.LabelDrill]
	return claim{
		name:       pvc.Name,
		created:    pvc.CreationTimestamp.UTC(),
		labels:     pvc.Labels,
		size:       pvc.Spec.Resources.Requests.Storage().String(),
		hasVolume:  pvc.Spec.VolumeName != "" || pvc.Status.Phase == corev1.ClaimBound,
		isExcluded: strings.EqualFold(pvc.Annotations[v1alpha1.AnnotationBackup], "false"),
	}, pvc.DeletionTimestamp == nil && !isOfDrill
}

func (o *observation) selectClaims(s *Schedule) {
	if s.share.Err() != nil {
		return
	}
	s.claims, s.otherClaims = nil, map[string]otherClaim{}
	lastSuccess := map[string]time.Time{}
	for _, b := range s.Backups {
		if b.Outcome == retention.Succeeded {
			lastSuccess[b.Claim] = instant.Latest(lastSuccess[b.Claim], b.Started)
		}
	}
	matched := 0
	for _, c := range o.claims.In(s.Namespace, "") {
		isMatched := s.share.Matches(s.claimSelector, c.labels)
		if isMatched {
			matched++
		}
		hasData := c.hasVolume || lastSuccess[c.name].After(c.created)
		if isMatched && hasData && !c.isExcluded {
			s.claims = append(s.claims, c)
		} else {
			s.otherClaims[c.name] = otherClaim{claim: c, isMatched: isMatched}
		}
	}
	switch err := o.claims.Err(kube.Query{Namespace: s.Namespace}); {
	case err != nil:
		s.noteReadError(err)
	case matched == 0:
		message := "claimSelector matches no PersistentVolumeClaim, so nothing is backed up; correct it"
		s.ClaimsFault = &reconcile.Health{Reason: "NoClaims", Message: message}
	case len(s.claims) == 0:
		message := fmt.Sprintf("nothing is backed up: each PersistentVolumeClaim that claimSelector matches "+
			`has never been bound, or has annotation %s: "false"`, v1alpha1.AnnotationBackup)
		s.ClaimsFault = &reconcile.Health{Reason: "NoClaims", Message: message}
	case len(s.claims) > maxClaims:
		message := fmt.Sprintf("claimSelector matches %d claims, and the limit is %d; split the schedule",
			len(s.claims), maxClaims)
		s.ClaimsFault = &reconcile.Health{Reason: "TooManyClaims", Message: message}
	}
}

func (s *Schedule) selectedClaims() sets.Set[string] {
	names := sets.New[string]()
	for _, c := range s.claims {
		names.Insert(c.name)
	}
	return names
}

// formerClaims returns the names of the backups of each claim that has some, and gets no more.
func (s *Schedule) formerClaims() map[string][]string {
	if s.otherClaims == nil {
		return nil // the claims have not been read
	}
	selected := s.selectedClaims()
	former := map[string][]string{}
	for _, b := range s.Backups {
		if b.Claim != "" && !b.Deleting && !selected.Has(b.Claim) {
			former[b.Claim] = append(former[b.Claim], b.Name)
		}
	}
	return former
}

// droppedClaims are those that had backups, still exist or exist again, and that nothing backs up any more.
func (s *Schedule) droppedClaims() []string {
	var dropped []string
	for name := range s.formerClaims() {
		c, exists := s.otherClaims[name]
		if exists && !c.isMatched && !c.isExcluded && !s.aPeerSelects(c.claim) {
			dropped = append(dropped, name)
		}
	}
	slices.Sort(dropped)
	return dropped
}

// describeDroppedClaims returns nothing if there are none.
func (s *Schedule) describeDroppedClaims() string {
	dropped := s.droppedClaims()
	if len(dropped) == 0 {
		return ""
	}
	return fmt.Sprintf("claimSelector no longer matches PersistentVolumeClaim %s, which had backups; "+
		`give it its labels back, or annotation %s: "false" if it needs no more`, wording.FirstFew(dropped, ", "), v1alpha1.AnnotationBackup)
}

// deletedClaimWarnings name the snapshots that retention keeps for good, since no newer ones will take their places.
func (s *Schedule) deletedClaimWarnings() []string {
	if !s.retention.AreSet() {
		return nil
	}
	former := s.formerClaims()
	var warnings []string
	for _, name := range slices.Sorted(maps.Keys(former)) {
		if _, exists := s.otherClaims[name]; !exists {
			warnings = append(warnings, fmt.Sprintf("PersistentVolumeClaim %s is gone, so its last snapshots stay until you delete them: %s",
				name, wording.FirstFew(former[name], ", ")))
		}
	}
	return warnings
}

// whyClaimGetsNoMore is for a claim in formerClaims.
func (s *Schedule) whyClaimGetsNoMore(name string) string {
	if _, exists := s.otherClaims[name]; exists {
		return fmt.Sprintf("PersistentVolumeClaim %s gets no newer snapshots", name)
	}
	return fmt.Sprintf("PersistentVolumeClaim %s is gone", name)
}
