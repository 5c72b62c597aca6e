package rules

import (
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/wording"
)

// FailingSince returns since when a policy's status has had a failure of a target, or zero if it has none yet.
func FailingSince(p *policy.Scale, target string) time.Time {
	listed := p.Status.Failures
	i := slices.IndexFunc(listed, func(f v1alpha1.TargetFailure) bool { return f.Target == target })
	if i >= 0 && listed[i].Since != nil {
		return listed[i].Since.UTC()
	}
	// The status lists only the first few. For the others, the policy's own failure is all there is to go by.
	ready := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady)
	if mayBeFailing := i >= 0 || int(p.Status.Failed) > len(listed); mayBeFailing && ready != nil {
		return ready.LastTransitionTime.UTC()
	}
	return time.Time{}
}

// BackingOffFrom returns the failure because of which work on an object must wait, if it must.
func (p *Policy) BackingOffFrom(object kube.Ref, dueSince time.Time) *v1alpha1.TargetFailure {
	if !reconcile.MustWait(p, object.Namespace, dueSince, p.Now) {
		return nil
	}
	name := object.String()
	listed := p.Status.Failures
	if i := slices.IndexFunc(listed, func(f v1alpha1.TargetFailure) bool { return f.Target == name }); i >= 0 {
		if listed[i].Reason == ReasonNotStarted || listed[i].Reason == ReasonReverted {
			return nil // no write has failed
		}
		return &listed[i]
	}
	// The status lists only the first few failures, by name. An object that sorts after them may be among the rest.
	hasUnlisted := len(listed) > 0 && int(p.Status.Failed) > len(listed)
	if hasUnlisted && !dueSince.IsZero() && name > listed[len(listed)-1].Target {
		return &v1alpha1.TargetFailure{Target: name, Reason: reasonTargetFailed, Message: "waiting for the next attempt"}
	}
	return nil
}

// The reasons of failures. Only the first keeps a target from having its slot.
const (
	reasonTargetFailed  = "TargetFailed"
	ReasonContested     = "Contested"
	ReasonNotHandedBack = "NotHandedBack"
	ReasonNotStarted    = "NotStarted"
	ReasonReverted      = "Reverted"
)

// NewFailure adds the fix to an error, where one is known.
func NewFailure(target string, err error) *v1alpha1.TargetFailure {
	f := &v1alpha1.TargetFailure{Target: target, Reason: reasonTargetFailed, Message: err.Error()}
	switch {
	case errors.Is(err, kube.ErrNotInstalled):
		f.Reason = "KindNotInstalled"
	case errors.As(err, new(kinds.NotGranted)):
		f.Reason = "Forbidden"
	case errors.Is(err, ErrNoReplicas):
		f.Reason = "NoReplicas"
	case kube.IsRefusedByAdmissionPolicy(err):
		f.Reason = "Forbidden" // the policy's own message has the fix
	case apierrors.IsForbidden(err):
		f.Reason = "Forbidden"
		f.Message += `; for a kind of your own, see "Custom resources" in docs/guides/further-kinds.md`
	case apierrors.IsInvalid(err):
		f.Reason = "SizeRefused"
		f.Message += "; give the rule a size that it accepts"
	}
	f.Message = wording.Shorten(f.Message)
	return f
}

func missing(s Selector, namespace string) v1alpha1.TargetFailure {
	message := "not found; create it, or correct spec.targets"
	if s.Name == "" {
		message = "the selector matches nothing that is without a controller; correct it"
	}
	return v1alpha1.TargetFailure{Target: s.Describe(namespace), Reason: "TargetMissing", Message: message}
}

// SourceFailed is the failure of a rule whose PingSource or Jobs cannot be read.
func SourceFailed(r *Rule) v1alpha1.TargetFailure {
	return v1alpha1.TargetFailure{
		Target:  fmt.Sprintf("rule %q", r.Name),
		Reason:  "SourceFailed",
		Message: wording.Shorten(r.Slots.Err.Error()),
	}
}

// ErrNoReplicas explains the one way in which the server fails on /scale alone. It calls that an internal error.
var ErrNoReplicas = errors.New("it has no number of replicas; set the field that its /scale reads, usually spec.replicas")
