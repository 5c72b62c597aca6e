package run

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file is backup's half of needsAwake. It only asks, in its own status, and looks. scale does the waking.

const (
	// longestWake is how long a backup waits for its workloads.
	longestWake = 10 * time.Minute
	wakePoll    = 5 * time.Second
	// A request lasts for wakeLease, and is renewed once less than wakeRenewal is left. That is more than a heartbeat.
	wakeLease   = 20 * time.Minute
	wakeRenewal = 12 * time.Minute
)

// A NeededWorkload is one of needsAwake.
type NeededWorkload struct {
	Name    string
	isReady bool
	// isOurs says that Upkeep has resized it, and so can be expected to wake it.
	isOurs bool
	// Err says why that is not known. IsMissing says that there is nothing to wait for.
	Err       error
	IsMissing bool
}

// sizeFields say how many pods a kind wants, and how many are ready.
type sizeFields struct{ wanted, ready fieldpath.Path }

var usualSizeFields = sizeFields{wanted: ".spec.replicas", ready: ".status.readyReplicas"}

var otherSizeFields = map[schema.GroupKind]sizeFields{
	kube.DaemonSets.GroupKind():        {wanted: ".status.desiredNumberScheduled", ready: ".status.numberReady"},
	kinds.PostgresClusters.GroupKind(): {wanted: ".spec.instances", ready: ".status.readyInstances"},
}

// notReady are the signs of that, for any kind.
var notReady = []fieldpath.Match{
	fieldpath.OneOf(`.status.conditions[?(@.type=="Ready")].status`, "False", "Unknown"),
	fieldpath.OneOf(`.status.conditions[?(@.type=="cnpg.io/hibernation")].status`, "True"),
}

// ReadNeeded says whether a workload in needsAwake is ready, and whether Upkeep can wake it.
func ReadNeeded(kind schema.GroupKind, o *fieldpath.Object) NeededWorkload {
	fields, isOther := otherSizeFields[kind]
	if !isOther {
		fields = usualSizeFields
	}
	wanted, hasSize := fields.wanted.Number(o.Fields)
	ready, _ := fields.ready.Number(o.Fields)
	observed, hasObserved := fieldpath.Path(".status.observedGeneration").Number(o.Fields)
	hasPods := !hasSize || wanted > 0 && ready >= wanted
	isStale := hasObserved && observed < o.Generation
	saysNotReady := slices.ContainsFunc(notReady, func(m fieldpath.Match) bool { return m.Holds(o.Fields) })

	isSwitchedOff := o.Labels[v1alpha1.LabelSavedSwitch] != ""
	saved := o.Labels[v1alpha1.LabelSavedReplicas]
	return NeededWorkload{
		isReady: hasPods && !isStale && !saysNotReady && !isSwitchedOff,
		isOurs:  isSwitchedOff || saved != "" && saved != "0" || o.Labels[v1alpha1.LabelHold] != "",
	}
}

// requestWake keeps the request in the status for as long as a backup needs it, and holds back the
// backup until its workloads are ready. It comes after start, whose claim keeps the slot meanwhile.
func (d *Decision) requestWake() {
	s, status := d.Schedule, d.Status
	if !status.NeedsAwake || !d.hasBackupUnderWay() && !d.hooksOfRun().IsUnderWay() {
		status.WakeRequest = nil
		return
	}
	// A template that the server refuses may stay so for days, and must not keep the workloads awake.
	isRefused := d.isClaimed() && IsCreateFault(reconcile.FaultOf(s))
	request := status.WakeRequest
	hasLapsed := request == nil || !request.Until.After(d.Now)
	isForThisSlot := request != nil && request.Slot.Equal(&status.Run.Slot)
	if hasLapsed && isForThisSlot && isRefused {
		d.tryWhileAsleep()
		return
	}
	if hasLapsed || !isForThisSlot && !d.isWaitingToWake() {
		request = &v1alpha1.WakeRequest{Since: *instant.ToAPI(d.Now)}
		status.WakeRequest = request
	}
	request.Slot = status.Run.Slot
	if request.Until.IsZero() || request.Until.Sub(d.Now) < wakeRenewal && !isRefused {
		request.Until = *instant.ToAPI(d.Now.Add(wakeLease))
	}
	if len(d.Create) > 0 && d.hooksOfRun() == nil {
		d.awaitWake(request)
	}
}

// tryWhileAsleep makes the next attempt a dry run. If the server accepts that, the next pass asks again.
func (d *Decision) tryWhileAsleep() {
	if len(d.Create) > 0 && !reconcile.IsBackingOff(d.Schedule, d.Now) {
		d.Trial = &d.Create[0]
		d.lookAgainAt(reconcile.NextMultiple(d.Now, wakePoll))
	}
	d.Create = nil
}

func (d *Decision) hasBackupUnderWay() bool {
	run := d.Status.Run
	if run == nil || d.Schedule.Spec.DryRun {
		return false
	}
	return run.Phase == v1alpha1.RunRunning || d.mayStart() && (d.isClaimed() || d.mayRetry())
}

func (d *Decision) isWaitingToWake() bool {
	request := d.Status.WakeRequest
	return request != nil && len(request.WaitingFor) > 0 && d.Now.Before(request.Since.Add(longestWake))
}

// awaitWake does not wait for a workload that is down for reasons of its own, which a backup may well be wanted for.
func (d *Decision) awaitWake(request *v1alpha1.WakeRequest) {
	var waitingFor []string
	for _, w := range d.Schedule.Needed {
		mayComeUp := w.isOurs || w.Err != nil || slices.Contains(request.WaitingFor, w.Name)
		if !w.isReady && !w.IsMissing && mayComeUp {
			waitingFor = append(waitingFor, w.Name)
		}
	}
	d.HasWaited = len(request.WaitingFor) > 0
	request.WaitingFor = waitingFor
	if d.isWaitingToWake() {
		d.Create = nil
		d.lookAgainAt(reconcile.NextMultiple(d.Now, wakePoll))
	}
}

func (d *Decision) wakeWarnings() []string {
	var warnings []string
	for _, w := range d.Schedule.Needed {
		switch {
		case w.Err != nil:
			warnings = append(warnings,
				fmt.Sprintf(`needsAwake: %s: %v; see "A workload that sleeps" in docs/kinds/backupschedule.md`, w.Name, w.Err))
		case w.IsMissing:
			warnings = append(warnings, fmt.Sprintf("needsAwake: there is no %s", w.Name))
		}
	}
	if request := d.Status.WakeRequest; request != nil && len(request.WaitingFor) > 0 && !d.isWaitingToWake() {
		warnings = append(warnings,
			fmt.Sprintf("the backup started after waiting 10m for %s to be ready", wording.FirstFew(request.WaitingFor, ", ")))
	}
	return warnings
}
