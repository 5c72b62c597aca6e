package run

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/internal/policy"
)

// This file has what a schedule needs to know of the others in its namespace.

// A Peer is a BackupSchedule, as the others see it.
type Peer struct {
	// label is its backups' upkeep.dev/schedule, and backupLabels are all of their labels.
	label        string
	backupLabels labels.Set
	// Each of these is nil if the spec has no such selector.
	claimSelector, jobSelector *metav1.LabelSelector
	isLive                     bool
}

// peerSchedule is the part of a BackupSchedule that a peer is made from. No value that the schema admits can fail to be read.
type peerSchedule struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		v1alpha1.When
		v1alpha1.Switches
		ClaimSelector *metav1.LabelSelector   `json:"claimSelector"`
		Template      v1alpha1.BackupTemplate `json:"template"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// NeedsPeers reports whether deciding takes the namespace's other schedules.
func (s *Schedule) NeedsPeers() bool {
	return s.Spec.AfterJob != nil || s.SelectsPVCs()
}

// ReadPeer keeps what the other schedules need to know of one.
func ReadPeer(s *peerSchedule) (Peer, bool) {
	p := Peer{label: policy.ScheduleLabel(s.Name), claimSelector: cmp.Or(s.Spec.ClaimSelector, kinds.GroupSelector(s.Spec.Template))}
	p.isLive = !s.Spec.Suspend && !s.Spec.DryRun && meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionReady)
	p.backupLabels = kmap.Union(s.Spec.Template.Metadata.Labels, map[string]string{
		v1alpha1.LabelSchedule: p.label,
		v1alpha1.LabelSlot:     v1alpha1.SlotLayout, // for a selector that only asks whether it is there
		v1alpha1.LabelOutcome:  v1alpha1.OutcomeSucceeded,
	})
	if s.Spec.AfterJob != nil {
		p.jobSelector = s.Spec.AfterJob.Selector
	}
	return p, true
}

// matches is false for a selector that is nil or invalid.
func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

func (s *Schedule) aPeerSelects(c PVC) bool {
	return slices.ContainsFunc(s.Peers, func(p Peer) bool { return p.isLive && matches(p.claimSelector, c.Labels) })
}

// schedulesToFollow returns the labels of those whose backups may give this one a slot. It leaves out each that
// this one's backups would start, however indirectly, since the two would then start each other without end.
func (s *Schedule) schedulesToFollow() sets.Set[string] {
	if s.Spec.AfterJob == nil {
		return nil
	}
	followed := sets.New[string]()
	var started []Peer
	for _, p := range s.Peers {
		if p.label == policy.ScheduleLabel(s.Name) {
			started = append(started, p)
		} else {
			followed.Insert(p.label)
		}
	}
	for i := 0; i < len(started); i++ {
		for _, p := range s.Peers {
			if followed.Has(p.label) && matches(p.jobSelector, started[i].backupLabels) {
				followed.Delete(p.label)
				started = append(started, p)
			}
		}
	}
	return followed
}
