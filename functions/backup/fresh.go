package backup

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// describeFreshness sets freshUntil and condition Fresh. If the backups cannot
// be read, the time that was stored runs out, so that a broken schedule alerts too.
func (d *decision) describeFreshness() {
	s := d.status
	if d.Spec.FreshWithin == "" && kube.Unreadable(d.plan) == nil {
		s.FreshUntil = nil
		meta.RemoveStatusCondition(&s.Conditions, v1alpha1.ConditionFresh)
		return
	}
	until, of, waiting := instant.OrZero(s.FreshUntil), "", s.LastSuccessfulTime == nil
	if d.invalid == nil && d.unseen == nil && len(d.volumes) > 0 {
		until, of, waiting = d.freshUntil()
	} else if within, err := duration.Parse(string(d.Spec.FreshWithin)); until.IsZero() && err == nil {
		until = d.CreationTimestamp.Add(within)
	} else if until.IsZero() {
		return
	}
	if s.FreshUntil = instant.ToAPI(until); of != "" {
		of = " of claim " + of
	}
	d.lookAt(until)

	c := metav1.Condition{Type: v1alpha1.ConditionFresh, ObservedGeneration: d.Generation, LastTransitionTime: *instant.ToAPI(d.now)}
	switch {
	case !until.After(d.now):
		c.Status, c.Reason, c.Message = metav1.ConditionFalse, "Stale", fmt.Sprintf("no backup%s has succeeded within %s", of, d.Spec.FreshWithin)
		if !meta.IsStatusConditionFalse(s.Conditions, c.Type) {
			d.news = append(d.news, chore.Outcome{Name: "Stale", Warning: true, Slot: until, Message: c.Message})
		}
	case waiting:
		c.Status, c.Reason, c.Message = metav1.ConditionUnknown, "NoBackupYet", "waiting for a first success"
	default:
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, "Fresh", fmt.Sprintf("a backup has succeeded within %s", d.Spec.FreshWithin)
	}
	meta.SetStatusCondition(&s.Conditions, c)
}

// freshUntil returns the first time at which a volume goes stale, that volume, and whether any has no success.
// Only backups that still exist count.
func (d *decision) freshUntil() (until time.Time, stalest string, waiting bool) {
	newest := map[string]time.Time{}
	for _, b := range d.backups {
		if b.state == succeeded && !b.deleting {
			newest[b.volume] = instant.Latest(newest[b.volume], b.finished)
		}
	}
	for _, v := range d.volumes {
		since, ok := newest[v.name]
		if !ok {
			since, waiting = instant.Latest(d.CreationTimestamp.Time, v.created), true
		}
		if at := since.Add(d.freshWithin); until.IsZero() || at.Before(until) {
			until, stalest = at, v.name
		}
	}
	return until, stalest, waiting
}
