package verdict

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file says what the next step is for an object, and when. One that expires by age is first announced.

// announceEarly is the time that an announcement has for its writes, if the object is still to go when it expires.
const announceEarly = 2 * time.Second

// A Step is what a pass does about a verdict.
type Step uint8

// The steps.
const (
	Wait Step = iota
	Announce
	Remove
)

func (e *Entry) notice() time.Duration {
	if e.Age == nil {
		return 0
	}
	return e.Age.Notice
}

// Seal is the value of upkeep.dev/announced. Annotations get copied, by controllers, restores and rollbacks, and
// outlive a policy that is deleted. With this, one counts only for its own object, policy, notice and time.
func (e *Entry) Seal(o *kinds.Object, deletingAt string) string {
	sum := sha256.Sum256(fmt.Appendln(nil, e.Policy.UID, e.notice(), deletingAt))
	return fmt.Sprintf("%s-%x", o.Version.UID, sum[:8])
}

// HasAnnounced reports whether the object's announcement is one that this entry made.
func (e *Entry) HasAnnounced(o *kinds.Object) bool {
	seal, isSealed := o.Marks[v1alpha1.LabelAnnounced]
	return isSealed && e.Age != nil && seal == e.Seal(o, o.Marks[v1alpha1.AnnotationDeletingAt])
}

// Announced returns the time for which the deletion has been announced, or zero if there is none that still holds.
func (v Verdict) Announced() time.Time {
	if v.Kept != nil || !v.By.HasAnnounced(v.Object) {
		return time.Time{}
	}
	at, _ := v.Marks.TimeIn(v1alpha1.AnnotationDeletingAt)
	if at.Before(v.Due) || v.IsForIdleness() && v.LastDeploy.Time.After(at.Add(-v.By.notice())) {
		return time.Time{} // it has been put off since
	}
	return at
}

// NextStep returns what is to be done next about an object that is not kept, and from when.
func (v Verdict) NextStep() (Step, time.Time) {
	switch {
	case v.Kept != nil:
		return Wait, time.Time{}
	case v.By.Age == nil || v.DryRunOf != nil:
		return Remove, v.Due
	case v.Announced().IsZero():
		return Announce, v.Due.Add(-v.By.notice()).Add(-announceEarly).Truncate(time.Second)
	}
	return Remove, v.Announced()
}

// DueStep returns the step whose time has come.
func (v Verdict) DueStep(now time.Time) Step {
	next, since := v.NextStep()
	if since.After(now) || v.IsAwaited() {
		return Wait
	}
	return next
}

// IsAwaited reports whether someone has yet to see that the work has finished.
func (v Verdict) IsAwaited() bool {
	return v.By.Age == nil && v.End.UnseenBy != ""
}

// IsLeftToThisPass reports whether it is for this pass to take the step that is due.
func (v Verdict) IsLeftToThisPass(now time.Time) bool {
	_, since := v.NextStep()
	p := v.By.Policy
	return v.DryRunOf == nil && !reconcile.MustWait(p, v.Home(), since, now)
}

// standsByAnnouncement reports whether the object's announcement holds, or is about to be replaced.
func (v Verdict) standsByAnnouncement(now time.Time) bool {
	return v.DryRunOf == nil && (!v.Announced().IsZero() || v.DueStep(now) == Announce)
}

// GoesAt returns when an object that is not kept is deleted, if nothing changes from now on.
func (v Verdict) GoesAt(now time.Time) time.Time {
	if announced := v.Announced(); !announced.IsZero() {
		return instant.Latest(announced, now)
	}
	if v.By.Age == nil {
		return instant.Latest(v.Due, now)
	}
	end := now.Add(v.By.notice())
	if v.IsForIdleness() && v.LastDeploy.LeftNoTrace {
		byAge, _ := v.By.limitsOf(v.Object)
		end = instant.Latest(end, instant.Earliest(byAge, now.Add(*v.By.Age.MaxIdle)))
	}
	return instant.Latest(v.Due, instant.RoundUp(end))
}

// HowToExtend names a command that the object's team may run. The role edit covers Overrides, and neither Namespaces nor most custom kinds.
func (v Verdict) HowToExtend() string {
	p, length := v.By.Policy, 3*duration.Day
	object := fmt.Sprintf("upkeep extend %s/%s -n %s --for 3d", strings.ToLower(v.By.Kind.String()), v.Name, v.Namespace)
	if v.Namespace != "" && !policy.IsCustom(v.By.Kind.Group) {
		return "To put that off: " + object
	}
	if policy.IsClusterWide(p) {
		length = min(length, override.LimitOf(p.Spec.OverrideLimit))
	}
	if length < time.Second {
		return "The policy allows no Override, so ask an administrator to put that off."
	}
	return fmt.Sprintf("To put that off: upkeep extend namespace/%s --for %s", v.Home(), duration.Format(length))
}
