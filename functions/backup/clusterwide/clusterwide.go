// Package clusterwide decides which BackupSchedules a ClusterBackupSchedule keeps, and sums up their health. It makes no request.
package clusterwide

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/policy"
)

// A Policy is a ClusterBackupSchedule, made ready for deciding.
type Policy struct {
	*v1alpha1.ClusterBackupSchedule
	// Invalid says why it changes nothing until it is corrected. Its schedules go on as they are.
	Invalid error
	Reach   policy.Reach
	// Template is the schedule that it keeps, in no namespace.
	Template *run.Schedule
}

// Parse reads one. It skips Upkeep's own namespaces.
func Parse(stored policy.Stored[v1alpha1.ClusterBackupSchedule], ownNamespaces []string) *Policy {
	p := &Policy{ClusterBackupSchedule: stored.Object}
	var reachErr error
	p.Reach, reachErr = policy.NewReach(p, p.Spec.Reach, ownNamespaces)
	template := p.scheduleIn("")
	template.CreationTimestamp = p.CreationTimestamp
	p.Template = run.Parse(template, policy.Followed{})
	if p.Invalid = stored.SpecErr; p.Invalid == nil {
		p.Invalid = errors.Join(reachErr, p.Template.Invalid)
	}
	return p
}

// Validate returns what the function would find wrong with a spec.
func Validate(stored *v1alpha1.ClusterBackupSchedule) error {
	p := Parse(policy.Stored[v1alpha1.ClusterBackupSchedule]{Object: stored}, nil)
	return errors.Join(p.Invalid, p.Template.DrillInvalid)
}

// scheduleIn returns the schedule as it should be. It goes with the policy, and leaves its backups behind.
func (p *Policy) scheduleIn(namespace string) *v1alpha1.BackupSchedule {
	kind := policy.ClusterBackupSchedules.TypeMeta()
	owner := metav1.OwnerReference{APIVersion: kind.APIVersion, Kind: kind.Kind, Name: p.Name, UID: p.UID, Controller: new(true)}
	return &v1alpha1.BackupSchedule{
		TypeMeta:   policy.BackupSchedules.TypeMeta(),
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: p.Name, OwnerReferences: []metav1.OwnerReference{owner}},
		Spec:       p.Spec.BackupScheduleSpec,
	}
}

// IsSpecOf reports whether a schedule has the policy's spec.
func (p *Policy) IsSpecOf(schedule *v1alpha1.BackupSchedule) bool {
	return equality.Semantic.DeepEqual(schedule.Spec, p.Spec.BackupScheduleSpec)
}

// OwnerOf returns the ClusterBackupSchedule that keeps a schedule, or nil.
func OwnerOf(schedule metav1.Object) *metav1.OwnerReference {
	owner := metav1.GetControllerOf(schedule)
	if owner == nil || owner.Kind != policy.ClusterBackupSchedules.Kind || owner.Name != schedule.GetName() {
		return nil
	}
	return owner
}

// A Namespace is what it takes to decide for one.
type Namespace struct {
	Name       string
	IsSelected bool
	PVCs       []run.PVC
	// HasPostgresCluster says that the CloudNativePG Cluster which the template names is there.
	HasPostgresCluster bool
	// Existing is the schedule that has the policy's name, or nil.
	Existing *v1alpha1.BackupSchedule
}

// A Decision has one write at most.
type Decision struct {
	Create, Update, Delete *v1alpha1.BackupSchedule
	// IsKept says that the namespace has one of the policy's schedules, or is about to.
	IsKept bool
	// Failure is nil if all is well there.
	Failure *v1alpha1.NamespaceFailure
}

// Decide returns what to do in a namespace. It changes nothing.
func (p *Policy) Decide(n Namespace) Decision {
	existing := n.Existing
	isOurs := existing != nil && metav1.IsControlledBy(existing, p)
	// A schedule that has backups stays, to prune them and to say that its PVCs are no longer selected.
	isWanted := n.IsSelected && (p.hasSomethingToBackUp(n) || isOurs && existing.Status.Backups > 0)
	switch {
	case p.Invalid != nil:
		return Decision{IsKept: isOurs}
	case !isOurs && (!isWanted || p.Spec.Suspend):
		return Decision{}
	case existing == nil:
		return Decision{Create: p.scheduleIn(n.Name), IsKept: true}
	case !isOurs:
		message := fmt.Sprintf("BackupSchedule %s exists, and this policy did not make it; delete it, or leave the namespace out", p.Name)
		return Decision{Failure: &v1alpha1.NamespaceFailure{Namespace: n.Name, Reason: "NameTaken", Message: message}}
	case !isWanted && !p.Spec.Suspend && !p.Spec.DryRun && !existing.Status.Hooks.IsUnderWay():
		return Decision{Delete: existing}
	case !p.IsSpecOf(existing):
		updated := existing.DeepCopy()
		updated.Spec, updated.ManagedFields = p.Spec.BackupScheduleSpec, nil // List has cut those short
		return Decision{Update: updated, IsKept: true}
	}
	return Decision{IsKept: true, Failure: FailureOf(existing)}
}

// hasSomethingToBackUp is true wherever the template does not say what it backs up.
func (p *Policy) hasSomethingToBackUp(n Namespace) bool {
	switch s := p.Template; {
	case p.Invalid != nil:
		return false
	case s.SelectsPVCs():
		return slices.ContainsFunc(n.PVCs, func(c run.PVC) bool { return c.HasVolume && !c.IsExcluded && s.ClaimSelector.Matches(c.Labels) })
	case s.SourcePVC() != "":
		return slices.ContainsFunc(n.PVCs, func(c run.PVC) bool { return c.Name == s.SourcePVC() })
	case s.PostgresCluster() != "":
		return n.HasPostgresCluster
	}
	return true
}

// FailureOf returns the first of a schedule's conditions that is false, or nil.
func FailureOf(s *v1alpha1.BackupSchedule) *v1alpha1.NamespaceFailure {
	for _, name := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionBackedUp, v1alpha1.ConditionFresh, v1alpha1.ConditionVerified} {
		if c := meta.FindStatusCondition(s.Status.Conditions, name); c != nil && c.Status == metav1.ConditionFalse {
			return &v1alpha1.NamespaceFailure{Namespace: s.Namespace, Reason: c.Reason, Message: c.Message}
		}
	}
	return nil
}
