package verdict

import (
	"cmp"
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file finds one entry's say on one object, and puts it into words.

// sparedCounts says how many places of an entry's keepLast are taken in each group.
type sparedCounts map[keepLastGroup]int

type keepLastGroup struct {
	name    string
	outcome kinds.Outcome
}

// judge returns an entry's say on an object, if it has one. It must see the newest first.
func judge(s selection, m Match, spared sparedCounts) (Verdict, bool) {
	e, p := s.entry, s.entry.Policy
	say := Verdict{Match: m, By: e}
	if p.Invalid != nil || s.err != nil {
		say.Kept = kinds.Because("InvalidPolicy", "%s is invalid", p)
		endIsUnknown := e.spec.Outcome != nil
		return say, e.mightMean(m) || endIsUnknown
	}
	if p.Spec.Suspend {
		say.Kept = kinds.Because("Suspended", "%s is suspended", p)
		return say, e.mightMean(m)
	}
	expiry, namesOutcome := e.Expiries[m.End.Outcome]
	if !e.mightMean(m) || e.Age == nil && !namesOutcome {
		return Verdict{}, false
	}

	var noDue *kinds.Reason
	say.Due, noDue = e.dueTime(m)
	say.Kept = cmp.Or(m.Exempt, noDue, e.keepsManaged(m.Object))
	group := keepLastGroup{name: m.Group, outcome: m.End.Outcome}
	if say.Kept == nil && spared[group] < expiry.KeepLast {
		spared[group]++
		say.Kept = kinds.Because("KeepLast", "it is among the last %d that %s", expiry.KeepLast, m.End.Outcome)
	}
	if say.Kept != nil {
		say.Due = time.Time{}
	}
	return say, true
}

// under puts an expiry off until the Overrides have ended. After a freeze, an object gets all of its notice again.
func (v Verdict) under(overrides override.Set) Verdict {
	if v.Kept != nil {
		return v
	}
	v.ownDue = v.Due
	if freeze := overrides.Last(v1alpha1.EffectFreeze); freeze.Stored != nil && freeze.End.Add(v.By.notice()).After(v.Due) {
		v.Due, v.putOffBy = instant.RoundUp(freeze.End.Add(v.By.notice())), &freeze
	}
	if keep := overrides.Last(v1alpha1.EffectKeep); v.By.Age != nil && keep.End.After(v.Due) {
		v.Due, v.putOffBy = keep.End, &keep
	}
	return v
}

// mightMean reports whether the entry is about objects in that state at all.
func (e *Entry) mightMean(m Match) bool {
	if e.Age != nil {
		return !e.Age.Annotated || m.Marks.AskToExpire()
	}
	return m.End.Outcome != kinds.Unfinished
}

func (e *Entry) keepsManaged(o *kinds.Object) *kinds.Reason {
	if o.RecreatedBy == "" || e.Policy.Spec.ManagedJobs == v1alpha1.ManagedJobsDelete {
		return nil
	}
	if e.Age != nil {
		return kinds.Because("Managed", "%s would create it again; managedJobs: Delete overrides that", o.RecreatedBy)
	}
	if o.IsNotMissed {
		return nil
	}
	return kinds.Because("Managed", "%s would create and run it again; managedJobs: Delete overrides that", o.RecreatedBy)
}

// dueTime returns when an object expires, or why that cannot be said. upkeep.dev/expires puts off either sort of expiry.
func (e *Entry) dueTime(m Match) (time.Time, *kinds.Reason) {
	dueBy := e.endOfTTL
	if e.Age != nil {
		dueBy = e.endOfAge
	}
	due, noDue := dueBy(m)
	expires, badExpires := m.Marks.TimeIn(v1alpha1.AnnotationExpires)
	// An annotation that is older than the object has still expired only when the object was created.
	if e.Age != nil {
		expires = instant.Latest(expires, m.Created)
	}
	return instant.RoundUp(instant.Latest(due, expires)), cmp.Or(noDue, badExpires)
}

func (e *Entry) endOfTTL(m Match) (time.Time, *kinds.Reason) {
	if !kinds.IsRealTime(m.End.Time) {
		return time.Time{}, kinds.Because("NoFinishTime", "it has no time of finishing to count from")
	}
	ttl := e.Expiries[m.End.Outcome].TTL
	own, bad := m.Marks.OwnTTL(m.End.Outcome)
	if own != nil && (*own > ttl || m.Kind.GuardsOwnTTL) {
		ttl = *own
	}
	return m.End.Time.Add(ttl), bad
}

func (e *Entry) endOfAge(m Match) (time.Time, *kinds.Reason) {
	byTTL, badTTL := m.Marks.EndOfJanitorTTL(m.Created)
	byDate, badDate := m.Marks.TimeIn(kinds.JanitorExpires)
	byAge, byIdleness := e.limitsOf(m.Object)
	var unknown *kinds.Reason
	if e.Age.MaxIdle != nil && byIdleness.IsZero() && byAge.IsZero() {
		unknown = kinds.Because("LastDeployUnknown",
			"%s has neither a revision nor managed fields, so its last deploy is not known", m.LastDeploy.Of)
	}
	return instant.Latest(byTTL, byDate, instant.Earliest(byAge, byIdleness)), cmp.Or(badTTL, badDate, unknown)
}

// limitsOf returns when maxAge and maxIdle run out. Each is zero if it does not apply.
func (e *Entry) limitsOf(o *kinds.Object) (byAge, byIdleness time.Time) {
	if e.Age.MaxAge != nil {
		byAge = o.Created.Add(*e.Age.MaxAge)
	}
	if e.Age.MaxIdle != nil && !o.LastDeploy.IsUnknown {
		byIdleness = o.LastDeploy.Time.Add(*e.Age.MaxIdle)
	}
	return byAge, byIdleness
}

// IsForIdleness reports whether another deploy would put the expiry off.
func (v Verdict) IsForIdleness() bool {
	if v.Kept != nil || v.By.Age == nil {
		return false
	}
	byAge, byIdleness := v.By.limitsOf(v.Object)
	return !byIdleness.IsZero() && (byAge.IsZero() || byIdleness.Before(byAge))
}

// Why explains the verdict.
func (v Verdict) Why() string {
	switch {
	case v.Kept != nil:
		return v.Kept.Text
	case v.putOffBy != nil:
		return fmt.Sprintf("it expires, but was put off until %s by %s", instant.Format(v.Due), v.putOffBy)
	case v.By.Age != nil:
		return v.whyByAge()
	}
	why := fmt.Sprintf("it %s at %s, with a TTL of %s",
		v.End.Outcome, instant.Format(v.End.Time), duration.Format(v.Due.Sub(v.End.Time)))
	if v.End.UnseenBy != "" {
		why += ", but " + v.End.UnseenBy + " has yet to see that"
	}
	return why
}

func (v Verdict) whyByAge() string {
	if _, byIdleness := v.By.limitsOf(v.Object); v.Due.Equal(instant.RoundUp(byIdleness)) {
		return fmt.Sprintf("its last deploy, of %s, was at %s, with a maxIdle of %s",
			v.LastDeploy.Of, instant.Format(v.LastDeploy.Time), duration.Format(*v.By.Age.MaxIdle))
	}
	if maxAge := v.By.Age.MaxAge; maxAge != nil && v.Due.Equal(instant.RoundUp(v.Created.Add(*maxAge))) {
		return fmt.Sprintf("it was created at %s, with a maxAge of %s", instant.Format(v.Created), duration.Format(*maxAge))
	}
	return "its annotations have it expire at " + instant.Format(v.Due)
}
