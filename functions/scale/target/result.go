package target

import (
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/wording"
)

// A Result is what came of one policy's rule, or of its spec.autoscaler, for one target.
type Result struct {
	Policy *rules.Policy
	Rule   *DueRule // nil for an autoscaler, or an obstacle
	// Change is what was resized, or in a dry run would be, and time is when.
	Change string
	Time   time.Time
	// Pending says that the rule is left to another pass.
	Pending bool
	Failure *v1alpha1.TargetFailure
	// Tried says that the failure is from a write in this pass.
	Tried bool
}

// Failed returns the result as it is when its work on an object has failed.
func (r Result) Failed(object kube.Ref, err error) Result {
	return Result{Policy: r.Policy, Rule: r.Rule, Failure: rules.NewFailure(object.String(), err), Tried: !r.Policy.Spec.DryRun}
}

// Contested is the failure of a target whose size someone keeps changing under enforce.
func Contested(target kube.Ref, manager string) *v1alpha1.TargetFailure {
	who := fmt.Sprintf("field manager %q", manager)
	if manager == "" { // the server records none for a write through /scale to a size that nobody owns
		who = "kubectl scale or an autoscaler"
	}
	message := who + " changed its size, and enforce undid that; make it leave the field alone, or remove enforce"
	return &v1alpha1.TargetFailure{Target: target.String(), Reason: rules.ReasonContested, Message: message}
}

// NotHandedBack is the failure of a target whose size Upkeep still owns.
func NotHandedBack(t Target, err error) *v1alpha1.TargetFailure {
	message := "Upkeep could not give up its ownership of the size, so a deploy may fail: " + err.Error()
	return &v1alpha1.TargetFailure{Target: t.Ref().String(), Reason: rules.ReasonNotHandedBack, Message: wording.Shorten(message)}
}

// NotStarted is the failure of a target that was woken, and has no pods.
func NotStarted(t Target, err error) *v1alpha1.TargetFailure {
	return &v1alpha1.TargetFailure{Target: t.Ref().String(), Reason: rules.ReasonNotStarted, Message: wording.Shorten(err.Error())}
}

// HoldsUpRules reports whether the result is a failure because of which a target has not had its slot.
func (r Result) HoldsUpRules() bool {
	afterTheSlot := []string{rules.ReasonContested, rules.ReasonNotHandedBack, rules.ReasonNotStarted, rules.ReasonReverted}
	return r.Failure != nil && !slices.Contains(afterTheSlot, r.Failure.Reason)
}

func autoscalerExists(t Target) *v1alpha1.TargetFailure {
	return &v1alpha1.TargetFailure{
		Target: t.Ref().String(),
		Reason: "AutoscalerExists",
		Message: fmt.Sprintf("it already has %s, which this policy did not make; delete that, or remove spec.autoscaler",
			t.HPA.Ref),
	}
}
