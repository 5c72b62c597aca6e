package reconcile

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// A Finding is how a function says that a policy is doing. The common part of the status follows from it.
type Finding struct {
	// Ready is the policy's state, or its fault. A fault is retried, with a back-off, unless it is Lasting.
	Ready Health
	// Tried says that the fault comes from a write in this pass, rather than from the status or from a read.
	Tried bool
	// FailedIn are the namespaces that the fault is in.
	FailedIn []string
	// FaultStands says that the work which failed before was not tried in this pass.
	// If Ready has no fault, the one in the status then stays as it is.
	FaultStands bool
	Warnings    []string
	// Next is when something is next due, apart from a retry.
	Next time.Time
	// News is reported if the status is written, and so only once.
	News []Outcome
}

// Conclude puts a finding into the status of changed, which is read or a newer copy of it.
// It returns what to report if that status is written.
func Conclude(changed, read policy.Policy, f Finding, now time.Time) []Outcome {
	status := changed.Common()
	ready := f.Ready
	switch {
	case ready.OK && f.FaultStands && !FaultOf(changed).OK:
		ready = FaultOf(changed)
	case ready.OK || ready.Lasting:
		status.Retry = nil
		status.FailingNamespaces = nil
	default:
		status.FailingNamespaces = failingNamespaces(changed, f, now)
		status.Retry = backOff(changed, f.Tried, now)
	}

	next := storable(f.Next)
	if status.Retry != nil {
		next = instant.Earliest(next, status.Retry.Time.UTC())
	}
	status.NextTime = instant.ToAPI(next)
	status.ObservedGeneration = read.GetGeneration()

	warnings := slices.Concat(f.Warnings, policy.PastLimits(read))
	return slices.Concat(f.News, setWarnings(status, warnings), setReady(status, ready, now))
}

// setReady returns the outcome to report if a fault is new.
func setReady(status *v1alpha1.PolicyStatus, h Health, now time.Time) []Outcome {
	condition := metav1.Condition{
		Type:               v1alpha1.ConditionReady,
		Status:             metav1.ConditionFalse,
		Reason:             h.Reason,
		Message:            wording.Shorten(h.Message),
		ObservedGeneration: status.ObservedGeneration,
		LastTransitionTime: *instant.ToAPI(now),
	}
	if h.OK {
		condition.Status = metav1.ConditionTrue
	}
	old := meta.FindStatusCondition(status.Conditions, condition.Type)
	isNews := old == nil || old.Status != condition.Status || old.Message != condition.Message
	meta.SetStatusCondition(&status.Conditions, condition)
	if isNews && !h.OK {
		return []Outcome{Failed(h.Message)}
	}
	return nil
}

// setWarnings keeps the first few warnings, and returns the new ones among them.
func setWarnings(status *v1alpha1.PolicyStatus, warnings []string) []Outcome {
	for i, warning := range warnings {
		warnings[i] = wording.Shorten(warning)
	}
	slices.Sort(warnings)
	warnings = slices.Compact(warnings)
	warnings = warnings[:min(len(warnings), wording.Few)]

	var news []Outcome
	for _, warning := range warnings {
		if !slices.Contains(status.Warnings, warning) {
			news = append(news, Warned(warning))
		}
	}
	status.Warnings = warnings
	return news
}

// SetLastAction records a pass's actions. A dry run finds the same ones in pass
// after pass, so its actions are reported only when they are news: those are returned.
func SetLastAction(status *v1alpha1.PolicyStatus, actions []Outcome, dryRun bool, now time.Time) []Outcome {
	if len(actions) == 0 {
		return nil
	}
	if dryRun {
		actions = AsPlanned(actions)
		if isRecorded(status.LastAction, actions) {
			return nil
		}
	}
	for _, o := range actions {
		RecordAction(status, o.Message, instant.Latest(now, o.Done))
	}
	if dryRun {
		return actions
	}
	return nil
}

func isRecorded(recorded *v1alpha1.Action, actions []Outcome) bool {
	if recorded == nil || recorded.Message != wording.Shorten(actions[len(actions)-1].Message) {
		return false
	}
	hasNewSlot := slices.ContainsFunc(actions, func(o Outcome) bool { return o.Slot.After(recorded.Time.Time) })
	return !hasNewSlot
}

// longestHistory is how many actions a status keeps.
const longestHistory = 20

// RecordAction makes something the last action, and the first of the history.
func RecordAction(status *v1alpha1.PolicyStatus, message string, at time.Time) {
	status.LastAction = NewAction(message, at)
	older := status.History[:min(len(status.History), longestHistory-1)]
	status.History = append([]v1alpha1.Action{*status.LastAction}, older...)
}

// NewAction describes something that was done at that time.
func NewAction(message string, at time.Time) *v1alpha1.Action {
	return &v1alpha1.Action{Time: *instant.ToAPI(at), Message: wording.Shorten(message)}
}
