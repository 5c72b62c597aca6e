package backup

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

const defaultKeepFailed = 3

// retention is a schedule's rules, ready for use.
type retention struct {
	v1alpha1.Retention
	within time.Duration
	zone   *time.Location
	// bases are those that the template, or someone else's backup, builds on; each with who does.
	bases map[string]string
}

func newRetention(spec *v1alpha1.BackupScheduleSpec) (r retention, err error) {
	r.Retention = spec.Retention
	r.zone, _ = schedule.Zone(spec.TimeZone) // the slots have checked it
	r.within, err = duration.Field("retention.keepWithin", r.KeepWithin, 0)
	return r, err
}

// set reports whether anything is ever pruned.
func (r retention) set() bool { return r.prunesSuccesses() || r.KeepFailed != nil }

func (r retention) prunesSuccesses() bool {
	return r.within > 0 || max(r.KeepLast, r.KeepHourly, r.KeepDaily, r.KeepWeekly, r.KeepMonthly, r.KeepYearly) > 0
}

// A verdict says whether a backup stays, and why.
type verdict struct {
	*backup
	keep   bool
	reason string
}

// A tier keeps the last success of each of its latest periods.
type tier struct {
	name   string
	count  int32
	period func(local time.Time) string
}

func (r retention) tiers() []tier {
	by := func(layout string) func(time.Time) string {
		return func(t time.Time) string { return t.Format(layout) }
	}
	return []tier{
		{"hourly", r.KeepHourly, by("2006-01-02 15h -0700")},
		{"daily", r.KeepDaily, by(time.DateOnly)},
		{"weekly", r.KeepWeekly, func(t time.Time) string {
			year, week := t.ISOWeek()
			return fmt.Sprintf("%d-W%02d", year, week)
		}},
		{"monthly", r.KeepMonthly, by("2006-01")},
		{"yearly", r.KeepYearly, by("2006")},
	}
}

// retain returns a verdict for each backup that is not being deleted, newest first.
// It reads no clock, so no outage can expire anything.
func retain(backups []*backup, r retention) (verdicts []verdict) {
	backups = slices.DeleteFunc(slices.SortedFunc(slices.Values(backups), newestFirst), func(b *backup) bool { return b.deleting })
	byVolume, wanted := map[string][]*backup{}, map[*backup][]string{}
	for _, b := range backups {
		byVolume[b.volume] = append(byVolume[b.volume], b)
	}
	for _, own := range byVolume {
		r.want(own, func(b *backup, why string) { wanted[b] = append(wanted[b], why) })
	}
	wantBases(backups, r.bases, wanted)
	for _, b := range backups {
		v := verdict{b, len(wanted[b]) > 0, strings.Join(wanted[b], ", ")}
		if !v.keep && b.failed() {
			v.reason = fmt.Sprintf("it failed, and keepFailed is %d", ptr.Deref(r.KeepFailed, defaultKeepFailed))
		} else if !v.keep {
			v.reason = "no retention rule wants it"
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// want names each reason to keep each of one volume's backups.
func (r retention) want(backups []*backup, keep func(*backup, string)) {
	var successes []*backup
	failures := int32(0)
	for _, b := range backups {
		if b.keep {
			keep(b, "marked "+v1alpha1.Keep)
		}
		switch {
		case !r.set():
			keep(b, "no retention is set")
		case b.state == succeeded:
			successes = append(successes, b)
		case b.doubtful:
			keep(b, "it may be the last success")
		case !b.failed():
			keep(b, "running")
		case failures < ptr.Deref(r.KeepFailed, defaultKeepFailed):
			failures++
			keep(b, "a recent failure")
		}
	}
	if len(successes) == 0 {
		return
	}
	// A run-now with an old time has an old slot, but the newest data.
	youngest := slices.MaxFunc(successes, func(a, b *backup) int { return a.started.Compare(b.started) })
	for i, b := range successes {
		switch {
		case i == 0, b == youngest:
			keep(b, "the newest success")
		case !r.prunesSuccesses():
			keep(b, "no rule limits successes")
		case i < int(r.KeepLast):
			keep(b, fmt.Sprintf("among the last %d", r.KeepLast))
		case r.within > 0 && successes[0].slot.Sub(b.slot) <= r.within:
			keep(b, fmt.Sprintf("within %s of the newest", r.KeepWithin))
		}
	}
	for _, t := range r.tiers() {
		seen := map[string]bool{}
		for _, b := range successes {
			if period := t.period(b.slot.In(r.zone)); !seen[period] && len(seen) < int(t.count) {
				seen[period] = true
				keep(b, t.name+" for "+period)
			}
		}
	}
}

// wantBases keeps the whole chain under each incremental that stays.
func wantBases(backups []*backup, others map[string]string, wanted map[*backup][]string) {
	byID := map[string]*backup{}
	for _, b := range backups {
		if b.id != "" {
			byID[b.id] = b
		}
	}
	followed := map[*backup]bool{}
	follow := func(id, of string) {
		for base := byID[id]; base != nil && !followed[base]; base, of = byID[base.base], base.name {
			followed[base], wanted[base] = true, append(wanted[base], "the base of "+of)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(others)) {
		follow(id, others[id])
	}
	for _, b := range backups {
		if len(wanted[b]) > 0 {
			follow(b.base, b.name)
		}
	}
}
