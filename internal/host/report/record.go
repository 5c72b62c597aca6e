package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// tooLate is the lateness above which an action is reported as a warning.
const tooLate = time.Minute

// A record is an outcome, ready to be delivered.
type record struct {
	reconcile.Outcome
	id       string
	function string
	about    corev1.ObjectReference
	time     time.Time
}

func newRecord(function string, about reconcile.Object, o reconcile.Outcome, now time.Time) *record {
	rec := &record{
		Outcome:  o,
		id:       outcomeID(function, about, o),
		function: function,
		about:    referenceTo(about),
		time:     now,
	}
	// The API server wants an Event in the namespace of its object, and takes our word for which that is.
	rec.about.Namespace = cmp.Or(o.ForTeam, rec.about.Namespace)
	rec.Count = max(o.Count, 1)
	lateness := o.Done.Sub(o.Slot)
	if !o.Done.IsZero() && lateness > tooLate {
		rec.Warning = true
		rec.Message = fmt.Sprintf("%s (%s late)", o.Message, duration.Format(lateness))
	}
	rec.Message = wording.Shorten(rec.Message)
	return rec
}

// outcomeID does not depend on the clock, so two copies of Upkeep that report the same thing give it the same id.
func outcomeID(function string, about reconcile.Object, o reconcile.Outcome) string {
	occasion := instant.Format(o.Slot)
	if o.Slot.IsZero() {
		// A fault that was fixed and has come back has the same message, and only the version tells it apart.
		occasion = about.GetResourceVersion()
	}
	detail := o.Message
	if o.ForTeam != "" {
		detail = o.ForTeam + " " + o.Rule
	}
	sum := sha256.Sum256(fmt.Appendln(nil, function, about.GetUID(), o.Name, occasion, detail))
	return hex.EncodeToString(sum[:16])
}

func referenceTo(object reconcile.Object) corev1.ObjectReference {
	apiVersion, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return corev1.ObjectReference{
		APIVersion: apiVersion,
		Kind:       kind,
		Namespace:  object.GetNamespace(),
		Name:       object.GetName(),
		UID:        object.GetUID(),
	}
}
