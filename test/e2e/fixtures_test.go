package e2e

import (
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const (
	// defaultLead is how long before its due time an alarm rings, unless UPKEEP_ALARM_LEAD is set.
	defaultLead = 10 * time.Second
	// coldStartRoom is the time allowed where the set-up also waits for a process to start and set its alarm.
	coldStartRoom = 10 * time.Second
)

// scaleScheduleAdded returns the event that an ApiServerSource sends for a new ScaleSchedule.
func scaleScheduleAdded(b *harness.Bed, name string) testbed.Event {
	scope := reconcile.Change{Kind: policy.ScaleSchedules.GroupKind(), Namespace: b.NS, Name: name}
	return testbed.Change("add", "upkeep.dev/v1alpha1", scope)
}

// jobUpdated returns the event that an ApiServerSource sends for a Job that has changed.
func jobUpdated(b *harness.Bed, name string) testbed.Event {
	scope := reconcile.Change{Kind: kube.Jobs.GroupKind(), Namespace: b.NS, Name: name}
	return testbed.Change("update", "batch/v1", scope)
}
