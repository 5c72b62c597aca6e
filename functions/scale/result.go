package scale

import (
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/wording"
)

// A result is what came of one policy's rule, or of its spec.autoscaler, for one target.
type result struct {
	policy *Policy
	rule   *dueRule // nil for an autoscaler, or an obstacle
	// change is what was resized, or in a dry run would be, and time is when.
	change string
	time   time.Time
	// pending says that the rule is left to another pass.
	pending bool
	failure *v1alpha1.TargetFailure
	// tried says that the failure is from a write in this pass.
	tried bool
}

// failed returns the result as it is when its work on an object has failed.
func (r result) failed(object kube.Ref, err error) result {
	return result{policy: r.policy, rule: r.rule, failure: newFailure(object.String(), err), tried: !r.policy.Spec.DryRun}
}

const (
	reasonTargetFailed  = "TargetFailed"
	reasonContested     = "Contested"
	reasonNotHandedBack = "NotHandedBack"
	reasonNotStarted    = "NotStarted"
)

// newFailure adds the mend to an error, where one is known.
func newFailure(target string, err error) *v1alpha1.TargetFailure {
	f := &v1alpha1.TargetFailure{Target: target, Reason: reasonTargetFailed, Message: err.Error()}
	switch {
	case errors.Is(err, kube.ErrNotInstalled):
		f.Reason = "KindNotInstalled"
	case errors.As(err, new(notGranted)):
		f.Reason = "Forbidden"
	case errors.Is(err, errNoReplicas):
		f.Reason = "NoReplicas"
	case kube.IsRefusedByAdmissionPolicy(err):
		f.Reason = "Forbidden" // the policy's own message has the mend
	case apierrors.IsForbidden(err):
		f.Reason = "Forbidden"
		f.Message += `; for a kind of your own, see "Custom resources" in docs/targets.md`
	case apierrors.IsInvalid(err):
		f.Reason = "SizeRefused"
		f.Message += "; give the rule a size that it accepts"
	}
	f.Message = wording.Shorten(f.Message)
	return f
}

func missing(s TargetSelector, namespace string) v1alpha1.TargetFailure {
	message := "not found; create it, or correct spec.targets"
	if s.Name == "" {
		message = "the selector matches nothing that is without a controller; correct it"
	}
	return v1alpha1.TargetFailure{Target: s.describe(namespace), Reason: "TargetMissing", Message: message}
}

// contested is the failure of a target whose size someone keeps changing under enforce.
func contested(target kube.Ref, manager string) *v1alpha1.TargetFailure {
	who := fmt.Sprintf("field manager %q", manager)
	if manager == "" { // the server records none for a write through /scale to a size that nobody owns
		who = "kubectl scale or an autoscaler"
	}
	message := who + " changed its size, and enforce undid that; make it leave the field alone, or remove enforce"
	return &v1alpha1.TargetFailure{Target: target.String(), Reason: reasonContested, Message: message}
}

func notHandedBack(t Target, err error) *v1alpha1.TargetFailure {
	message := "Upkeep could not give up its ownership of the size, so a deploy may fail: " + err.Error()
	return &v1alpha1.TargetFailure{Target: t.Ref().String(), Reason: reasonNotHandedBack, Message: wording.Shorten(message)}
}

func notStarted(t Target, err error) *v1alpha1.TargetFailure {
	return &v1alpha1.TargetFailure{Target: t.Ref().String(), Reason: reasonNotStarted, Message: wording.Shorten(err.Error())}
}

// holdsUpRules reports whether the result is a failure because of which a target has not had its slot.
func (r result) holdsUpRules() bool {
	return r.failure != nil && !slices.Contains([]string{reasonContested, reasonNotHandedBack, reasonNotStarted}, r.failure.Reason)
}

func autoscalerExists(t Target) *v1alpha1.TargetFailure {
	return &v1alpha1.TargetFailure{
		Target: t.Ref().String(),
		Reason: "AutoscalerExists",
		Message: fmt.Sprintf("it already has %s, which this policy did not make; delete that, or remove spec.autoscaler",
			t.HPA.Ref),
	}
}

func sourceFailed(r *Rule) v1alpha1.TargetFailure {
	return v1alpha1.TargetFailure{
		Target:  fmt.Sprintf("rule %q", r.Name),
		Reason:  "SourceFailed",
		Message: wording.Shorten(r.Slots.Err.Error()),
	}
}
