package cleanup

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file says what the next step is for an object, and when. One that expires by age is first announced.

// announceEarly is the time that an announcement has for its writes, if the object is still to go when it expires.
const announceEarly = 2 * time.Second

// A step is what a pass does about a verdict.
type step uint8

const (
	wait step = iota
	announce
	remove
)

func (e *Entry) notice() time.Duration {
	if e.Age == nil {
		return 0
	}
	return e.Age.Notice
}

// seal is the value of upkeep.dev/announced. Annotations get copied, by controllers, restores and rollbacks, and
// outlive a policy that is deleted. With this, one counts only for its own object, policy, notice and time.
func (e *Entry) seal(o *Object, deletingAt string) string {
	sum := sha256.Sum256(fmt.Appendln(nil, e.Policy.UID, e.notice(), deletingAt))
	return fmt.Sprintf("%s-%x", o.version.UID, sum[:8])
}

// hasAnnounced reports whether the object's announcement is one that this entry made.
func (e *Entry) hasAnnounced(o *Object) bool {
	seal, isSealed := o.marks[v1alpha1.LabelAnnounced]
	return isSealed && e.Age != nil && seal == e.seal(o, o.marks[v1alpha1.AnnotationDeletingAt])
}

// hasOwnAnnouncement reports whether there is one for us to withdraw. A controller would only put its copy back.
func (o *Object) hasOwnAnnouncement() bool {
	if o.hasController {
		return o.marks.has(v1alpha1.LabelAnnounced) && strings.HasPrefix(o.marks[v1alpha1.LabelAnnounced], string(o.version.UID))
	}
	return o.marks.has(v1alpha1.LabelAnnounced) || o.marks.has(v1alpha1.AnnotationDeletingAt)
}

// announced returns the time for which the deletion has been announced, or zero if there is none that still holds.
func (v Verdict) announced() time.Time {
	if v.Kept != nil || !v.By.hasAnnounced(v.Object) {
		return time.Time{}
	}
	at, _ := v.marks.timeIn(v1alpha1.AnnotationDeletingAt)
	if at.Before(v.Due) {
		return time.Time{} // it has been put off since
	}
	return at
}

// nextStep returns what is to be done next about an object that is not kept, and from when.
func (v Verdict) nextStep() (step, time.Time) {
	switch {
	case v.Kept != nil:
		return wait, time.Time{}
	case v.By.Age == nil || v.DryRunOf != nil:
		return remove, v.Due
	case v.announced().IsZero():
		return announce, v.Due.Add(-v.By.notice()).Add(-announceEarly).Truncate(time.Second)
	}
	return remove, v.announced()
}

// dueStep returns the step whose time has come.
func (v Verdict) dueStep(now time.Time) step {
	next, since := v.nextStep()
	if since.After(now) || v.isAwaited() {
		return wait
	}
	return next
}

// isAwaited reports whether someone has yet to see that the work has finished.
func (v Verdict) isAwaited() bool {
	return v.By.Age == nil && v.end.unseenBy != ""
}

// isLeftToThisPass reports whether it is for this pass to take the step that is due.
func (v Verdict) isLeftToThisPass(now time.Time) bool {
	_, since := v.nextStep()
	p := v.By.Policy
	return v.DryRunOf == nil && !reconcile.MustWait(p, v.home(), since, now)
}

// standsByAnnouncement reports whether the object's announcement holds, or is about to be replaced.
func (v Verdict) standsByAnnouncement(now time.Time) bool {
	return v.DryRunOf == nil && (!v.announced().IsZero() || v.dueStep(now) == announce)
}

// GoesAt returns when an object that is not kept is deleted, if nothing changes from now on.
func (v Verdict) GoesAt(now time.Time) time.Time {
	if announced := v.announced(); !announced.IsZero() {
		return instant.Latest(announced, now)
	}
	if v.By.Age == nil {
		return instant.Latest(v.Due, now)
	}
	return instant.Latest(v.Due, instant.RoundUp(now.Add(v.By.notice())))
}
