package cleanup

import (
	"cmp"
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file finds one entry's say on one object, and puts it into words.

// sparedCounts says how many places of an entry's keepLast are taken in each group.
type sparedCounts map[keepLastGroup]int

type keepLastGroup struct {
	name    string
	outcome Outcome
}

// judge returns an entry's say on an object, if it has one. It must see the newest first.
func judge(s selection, m match, spared sparedCounts) (Verdict, bool) {
	e, p := s.entry, s.entry.Policy
	say := Verdict{match: m, By: e}
	if p.Invalid != nil || s.err != nil {
		say.Kept = because("InvalidPolicy", "%s is invalid", p)
		endIsUnknown := e.spec.Outcome != nil
		return say, e.mightMean(m) || endIsUnknown
	}
	if p.Spec.Suspend {
		say.Kept = because("Suspended", "%s is suspended", p)
		return say, e.mightMean(m)
	}
	expiry, namesOutcome := e.Expiries[m.end.outcome]
	if !e.mightMean(m) || e.Age == nil && !namesOutcome {
		return Verdict{}, false
	}

	var noDue *Reason
	say.Due, noDue = e.dueTime(m)
	say.Kept = cmp.Or(m.exempt, noDue, e.keepsManaged(m.Object))
	group := keepLastGroup{name: m.group, outcome: m.end.outcome}
	if say.Kept == nil && spared[group] < expiry.KeepLast {
		spared[group]++
		say.Kept = because("KeepLast", "it is among the last %d that %s", expiry.KeepLast, m.end.outcome)
	}
	if say.Kept != nil {
		say.Due = time.Time{}
	}
	return say, true
}

// mightMean reports whether the entry is about objects in that state at all.
func (e *Entry) mightMean(m match) bool {
	if e.Age != nil {
		return !e.Age.Annotated || m.marks.askToExpire()
	}
	return m.end.outcome != unfinished
}

func (e *Entry) keepsManaged(o *Object) *Reason {
	if o.recreatedBy == "" || e.Policy.Spec.ManagedJobs == v1alpha1.ManagedJobsDelete {
		return nil
	}
	if e.Age != nil {
		return because("Managed", "%s would create it again; managedJobs: Delete overrides that", o.recreatedBy)
	}
	if o.isNotMissed {
		return nil
	}
	return because("Managed", "%s would create and run it again; managedJobs: Delete overrides that", o.recreatedBy)
}

// dueTime returns when an object expires, or why that cannot be said. upkeep.dev/expires puts off either sort of expiry.
func (e *Entry) dueTime(m match) (time.Time, *Reason) {
	dueBy := e.endOfTTL
	if e.Age != nil {
		dueBy = e.endOfAge
	}
	due, noDue := dueBy(m)
	expires, badExpires := m.marks.timeIn(v1alpha1.AnnotationExpires)
	// An annotation that is older than the object has still expired only when the object was created.
	if e.Age != nil {
		expires = instant.Latest(expires, m.created)
	}
	return instant.RoundUp(instant.Latest(due, expires)), cmp.Or(noDue, badExpires)
}

func (e *Entry) endOfTTL(m match) (time.Time, *Reason) {
	if !isRealTime(m.end.time) {
		return time.Time{}, because("NoFinishTime", "it has no time of finishing to count from")
	}
	ttl := e.Expiries[m.end.outcome].TTL
	own, bad := m.marks.ownTTL(m.end.outcome)
	if own != nil && (*own > ttl || m.kind.guardsOwnTTL) {
		ttl = *own
	}
	return m.end.time.Add(ttl), bad
}

func (e *Entry) endOfAge(m match) (time.Time, *Reason) {
	byTTL, badTTL := m.marks.endOfJanitorTTL(m.created)
	byDate, badDate := m.marks.timeIn(janitorExpires)
	due := instant.Latest(byTTL, byDate)
	if e.Age.MaxAge != nil {
		due = instant.Latest(due, m.created.Add(*e.Age.MaxAge))
	}
	return due, cmp.Or(badTTL, badDate)
}

// Why explains the verdict.
func (v Verdict) Why() string {
	switch {
	case v.Kept != nil:
		return v.Kept.text
	case v.By.Age != nil:
		return v.whyByAge()
	}
	why := fmt.Sprintf("it %s at %s, with a TTL of %s",
		v.end.outcome, instant.Format(v.end.time), duration.Format(v.Due.Sub(v.end.time)))
	if v.end.unseenBy != "" {
		why += ", but " + v.end.unseenBy + " has yet to see that"
	}
	return why
}

func (v Verdict) whyByAge() string {
	if maxAge := v.By.Age.MaxAge; maxAge != nil && v.Due.Equal(instant.RoundUp(v.created.Add(*maxAge))) {
		return fmt.Sprintf("it was created at %s, with a maxAge of %s", instant.Format(v.created), duration.Format(*maxAge))
	}
	return "its annotations have it expire at " + instant.Format(v.Due)
}
