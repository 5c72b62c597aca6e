package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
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

// A neededWorkload is one of needsAwake.
type neededWorkload struct {
	name    string
	isReady bool
	// isOurs says that Upkeep has resized it, and so can be expected to wake it.
	isOurs bool
	// err says why that is not known. isMissing says that there is nothing to wait for.
	err       error
	isMissing bool
}

// sizeFields say how many pods a kind wants, and how many are ready.
type sizeFields struct{ wanted, ready fieldpath.Path }

var usualSizeFields = sizeFields{wanted: ".spec.replicas", ready: ".status.readyReplicas"}

var otherSizeFields = map[schema.GroupKind]sizeFields{
	kube.DaemonSets.GroupKind():  {wanted: ".status.desiredNumberScheduled", ready: ".status.numberReady"},
	postgresClusters.GroupKind(): {wanted: ".spec.instances", ready: ".status.readyInstances"},
}

// notReady are the signs of that, for any kind.
var notReady = []fieldpath.Match{
	fieldpath.OneOf(`.status.conditions[?(@.type=="Ready")].status`, "False", "Unknown"),
	fieldpath.OneOf(`.status.conditions[?(@.type=="cnpg.io/hibernation")].status`, "True"),
}

func readNeeded(kind schema.GroupKind, o *fieldpath.Object) neededWorkload {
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
	return neededWorkload{
		isReady: hasPods && !isStale && !saysNotReady && !isSwitchedOff,
		isOurs:  isSwitchedOff || saved != "" && saved != "0" || o.Labels[v1alpha1.LabelHold] != "",
	}
}

// observeNeeded reads the workloads in a schedule's needsAwake.
func (s *Schedule) observeNeeded(ctx context.Context, c *kube.Client) {
	s.needed = kube.Map(c, s.Spec.NeedsAwake, func(ref v1alpha1.WorkloadRef) neededWorkload {
		kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
		var object *fieldpath.Object
		resource, err := c.Discover(ctx, kind.WithVersion(""), "")
		if err == nil {
			err = policy.CheckPlural(resource, ref.Resource)
		}
		if err == nil {
			object, err = kube.Find[fieldpath.Object](ctx, c, resource.Ref(s.Namespace, ref.Name))
		}
		needed := neededWorkload{err: err, isMissing: err == nil || errors.Is(err, kube.ErrNotInstalled)}
		if object != nil {
			needed = readNeeded(kind, object)
		}
		needed.name = ref.Kind + " " + ref.Name
		return needed
	})
}

// requestWake keeps the request in the status for as long as a backup needs it, and holds back the
// backup until its workloads are ready. It comes after start, whose claim keeps the slot meanwhile.
func (d *Decision) requestWake() {
	s, status := d.schedule, d.Status
	if !status.NeedsAwake || !d.hasBackupUnderWay() {
		status.WakeRequest = nil
		return
	}
	// A template that the server refuses may stay so for days, and must not keep the workloads awake.
	isRefused := d.isClaimed() && IsCreateFault(reconcile.FaultOf(s))
	request := status.WakeRequest
	hasLapsed := request == nil || !request.Until.After(d.now)
	isForThisSlot := request != nil && request.Slot.Equal(&status.Run.Slot)
	if hasLapsed && isForThisSlot && isRefused {
		d.tryWhileAsleep()
		return
	}
	if hasLapsed || !isForThisSlot && !d.isWaitingToWake() {
		request = &v1alpha1.WakeRequest{Since: *instant.ToAPI(d.now)}
		status.WakeRequest = request
	}
	request.Slot = status.Run.Slot
	if request.Until.IsZero() || request.Until.Sub(d.now) < wakeRenewal && !isRefused {
		request.Until = *instant.ToAPI(d.now.Add(wakeLease))
	}
	if len(d.Create) > 0 {
		d.awaitWake(request)
	}
}

// tryWhileAsleep makes the next attempt a dry run. If the server accepts that, the next pass asks again.
func (d *Decision) tryWhileAsleep() {
	if len(d.Create) > 0 && !reconcile.IsBackingOff(d.schedule, d.now) {
		d.trial = &d.Create[0]
		d.lookAgainAt(reconcile.NextMultiple(d.now, wakePoll))
	}
	d.Create = nil
}

func (d *Decision) hasBackupUnderWay() bool {
	run := d.Status.Run
	if run == nil || d.schedule.Spec.DryRun {
		return false
	}
	return run.Phase == v1alpha1.RunRunning || d.mayStart() && (d.isClaimed() || d.mayRetry())
}

func (d *Decision) isWaitingToWake() bool {
	request := d.Status.WakeRequest
	return request != nil && len(request.WaitingFor) > 0 && d.now.Before(request.Since.Add(longestWake))
}

// awaitWake does not wait for a workload that is down for reasons of its own, which a backup may well be wanted for.
func (d *Decision) awaitWake(request *v1alpha1.WakeRequest) {
	var waitingFor []string
	for _, w := range d.schedule.needed {
		mayComeUp := w.isOurs || w.err != nil || slices.Contains(request.WaitingFor, w.name)
		if !w.isReady && !w.isMissing && mayComeUp {
			waitingFor = append(waitingFor, w.name)
		}
	}
	d.hasWaitedToWake = len(request.WaitingFor) > 0
	request.WaitingFor = waitingFor
	if d.isWaitingToWake() {
		d.Create = nil
		d.lookAgainAt(reconcile.NextMultiple(d.now, wakePoll))
	}
}

func (d *Decision) wakeWarnings() []string {
	var warnings []string
	for _, w := range d.schedule.needed {
		switch {
		case w.err != nil:
			warnings = append(warnings, fmt.Sprintf(`needsAwake: %s: %v; see "A workload that sleeps" in docs/backup.md`, w.name, w.err))
		case w.isMissing:
			warnings = append(warnings, fmt.Sprintf("needsAwake: there is no %s", w.name))
		}
	}
	if deadline := d.schedule.startingDeadline; d.Status.NeedsAwake && deadline > 0 && deadline <= longestWake {
		warnings = append(warnings, "needsAwake may wait for 10m, and a wait past startingDeadline skips the backup; make that longer")
	}
	if request := d.Status.WakeRequest; request != nil && len(request.WaitingFor) > 0 && !d.isWaitingToWake() {
		warnings = append(warnings,
			fmt.Sprintf("the backup started after waiting 10m for %s to be ready", wording.FirstFew(request.WaitingFor, ", ")))
	}
	return warnings
}
