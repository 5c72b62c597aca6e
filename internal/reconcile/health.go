package reconcile

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

// Health is the content of a condition.
type Health struct {
	OK              bool
	Reason, Message string
	// Lasting marks a fault that another attempt would not fix, so that none is planned.
	Lasting bool
}

// The states that every kind of policy can be in.
var (
	Active     = Health{OK: true, Reason: "Active", Message: "the policy is in force"}
	NoSlotLeft = Health{
		OK: true, Reason: "NoSlotLeft", Message: "no slot is to come: the dates have passed, or are all excluded",
	}
	DryRun = Health{
		OK: true, Reason: "DryRun", Message: "the policy only reports what it would do, until spec.dryRun is removed",
	}
	Suspended = Health{
		OK: true, Reason: "Suspended", Message: "the policy changes nothing until spec.suspend is removed",
	}
)

const (
	reasonTooCostly     = "TooCostly"
	reasonInternalError = "InternalError"
)

// Working is the state of a policy that has no fault.
func Working(s v1alpha1.Switches) Health {
	switch {
	case s.Suspend:
		return Suspended
	case s.DryRun:
		return DryRun
	}
	return Active
}

// Invalid is the state of a policy that could not be evaluated: its spec must be fixed, or its Budget has ended.
func Invalid(err error) Health {
	switch {
	case errors.Is(err, errTooCostly):
		return Health{Reason: reasonTooCostly, Message: err.Error()}
	case errors.Is(err, errPanic):
		return Health{Reason: reasonInternalError, Message: err.Error()}
	}
	return Health{Reason: "InvalidSpec", Message: err.Error(), Lasting: true}
}

// FaultOf returns the fault in a policy's status, or Active if it has none.
func FaultOf(p policy.Policy) Health {
	ready := meta.FindStatusCondition(p.Common().Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status != metav1.ConditionFalse {
		return Active
	}
	return Health{Reason: ready.Reason, Message: ready.Message}
}

// stateOf is the label under which the metrics count a policy.
func stateOf(p policy.Policy) string {
	ready := meta.FindStatusCondition(p.Common().Conditions, v1alpha1.ConditionReady)
	switch {
	case ready == nil || ready.Status != metav1.ConditionTrue:
		return "failing"
	case ready.Reason == Suspended.Reason:
		return "suspended"
	}
	return "active"
}
