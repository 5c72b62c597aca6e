// Package install has what the code knows of Upkeep's own manifests: where they are, and what their objects are called.
package install

import (
	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
)

// The names of objects in the home namespace.
const (
	Broker    = "upkeep"
	Source    = "upkeep"
	Heartbeat = "upkeep-heartbeat"
)

// Functions are the names of all functions.
var Functions = []string{"scale", "cleanup", "backup", "spread"}

// Alarm returns the name of a function's PingSource.
func Alarm(function string) string {
	return "upkeep-alarm-" + function
}

// An Object is one of Knative's, of any kind, as far as its readiness goes.
type Object = duckv1.KResource

// Readiness returns an object's Ready condition. That is unknown until its controller has seen the present spec.
func Readiness(o *Object) apis.Condition {
	ready := o.Status.GetCondition(apis.ConditionReady)
	if ready == nil || o.Status.ObservedGeneration != o.Generation {
		return apis.Condition{Status: corev1.ConditionUnknown, Message: "Knative has not looked at it yet"}
	}
	return *ready
}
