package scale

import (
	"cmp"
	"errors"
	"fmt"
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
	reasonTargetFailed = "TargetFailed"
	reasonContested    = "Contested"
)

// newFailure adds the mend to an error, where one is known.
func newFailure(target string, err error) *v1alpha1.TargetFailure {
	f := &v1alpha1.TargetFailure{Target: target, Reason: reasonTargetFailed, Message: err.Error()}
	switch {
	case errors.Is(err, kube.ErrNotInstalled):
		f.Reason = "KindNotInstalled"
	case apierrors.IsForbidden(err):
		f.Reason = "Forbidden"
		f.Message += `; for a kind of your own, see "Custom resources" in docs/scale.md`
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
	return &v1alpha1.TargetFailure{
		Target: target.String(),
		Reason: reasonContested,
		Message: fmt.Sprintf("field manager %q changed its size, and enforce undid that; "+
			"make that manager ignore the field, or remove enforce", cmp.Or(manager, "unknown")),
	}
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
