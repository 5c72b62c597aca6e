// Package retention decides which backups stay, and says why. It has no Kubernetes
// client, and never reads the clock, so that no outage can expire anything.
//
// Its exports serve the upkeep binary, and are no API for other programs.
package retention

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

const (
	defaultKeepFailed = 3
	hourLayout        = "2006-01-02 15h -0700"
)

// An Outcome is how a backup has ended, if it has.
type Outcome int

// The outcomes.
const (
	Running Outcome = iota
	Succeeded
	Failed
	// NotReady is a backup that was seen to succeed, and does not read as a success now.
	NotReady
	// Unknown is one that has not said how it ended, and that nobody saw run out of time.
	Unknown
)

func (o Outcome) String() string {
	return [...]string{"Running", "Succeeded", "Failed", "NotReady", "Unknown"}[o]
}

// HasSucceeded reports whether a backup has ever succeeded, whether or not it can be restored now.
func (o Outcome) HasSucceeded() bool {
	return o == Succeeded || o == NotReady
}

// Backup is what retention needs to know of one.
type Backup struct {
	Name string
	// PVC is the one that it is a snapshot of, if any. The rules count for each PVC.
	PVC           string
	Slot, Started time.Time
	Retry         int32
	Outcome       Outcome
	MarkedKeep    bool
	// PVCIsSelected says that later slots are meant to have a snapshot of its PVC too.
	PVCIsSelected bool
	// Verified says that it has passed a drill, and UnderDrill that one is restoring it.
	Verified, UnderDrill bool
	// MustStay, unless empty, says why it may not be pruned. It still counts for the rules.
	MustStay string
	Deleting bool
	// ID is what an incremental backup names it by, and Base is the ID of the one that it builds on.
	ID, Base string
}

// NewestFirst is the order in which the rules count.
func NewestFirst(a, b Backup) int {
	return cmp.Or(b.Slot.Compare(a.Slot), cmp.Compare(b.Retry, a.Retry), cmp.Compare(a.Name, b.Name))
}

// Rules are a schedule's spec.retention, ready for use.
type Rules struct {
	v1alpha1.Retention
	within time.Duration
	zone   *time.Location
}

// NewRules reads them. The periods are those of the given zone.
func NewRules(spec v1alpha1.Retention, zone *time.Location) (Rules, error) {
	within, err := duration.Field("retention.keepWithin", spec.KeepWithin, 0)
	return Rules{Retention: spec, within: within, zone: zone}, err
}

// AreSet reports whether anything is ever pruned.
func (r Rules) AreSet() bool {
	return r.limitSuccesses() || r.KeepFailed != nil
}

func (r Rules) limitSuccesses() bool {
	return r.within > 0 || max(r.KeepLast, r.KeepHourly, r.KeepDaily, r.KeepWeekly, r.KeepMonthly, r.KeepYearly) > 0
}

func (r Rules) failuresKept() int {
	return int(ptr.Deref(r.KeepFailed, defaultKeepFailed))
}

// A Verdict says whether a backup stays, and why.
type Verdict struct {
	Name, Reason string
	Keep         bool
	// AgainstRules says that the rules do not want it, and that it stays only for its mark or its MustStay.
	AgainstRules bool
}

// reasons are those for which each backup stays, by its name.
type reasons map[string][]string

func (r reasons) add(b Backup, format string, args ...any) {
	r[b.Name] = append(r[b.Name], fmt.Sprintf(format, args...))
}

func (r reasons) addIfUnwanted(name, why string) {
	if len(r[name]) == 0 {
		r[name] = []string{why}
	}
}

// Apply returns a verdict for each backup that is not being deleted, newest first.
// neededBases has the IDs that something outside these backups builds on, each with what that is.
func Apply(rules Rules, backups []Backup, neededBases map[string]string) []Verdict {
	backups = slices.DeleteFunc(slices.Clone(backups), func(b Backup) bool { return b.Deleting })
	slices.SortFunc(backups, NewestFirst)

	byPVC := map[string][]Backup{}
	for _, b := range backups {
		byPVC[b.PVC] = append(byPVC[b.PVC], b)
	}
	kept := reasons{}
	for _, ofPVC := range byPVC {
		rules.keepOfOnePVC(ofPVC, kept)
	}
	if len(byPVC) > 1 {
		rules.keepWholeSlots(backups, kept)
	}
	isWanted := sets.KeySet(kept)
	for _, b := range backups {
		keepRegardless(b, kept)
	}
	keepBases(backups, neededBases, kept)

	verdicts := make([]Verdict, len(backups))
	for i, b := range backups {
		verdicts[i] = rules.verdictOn(b, kept[b.Name])
		verdicts[i].AgainstRules = !isWanted.Has(b.Name) && (b.MarkedKeep || b.MustStay != "")
	}
	return verdicts
}

func keepRegardless(b Backup, kept reasons) {
	if b.MustStay != "" {
		kept.addIfUnwanted(b.Name, b.MustStay)
	}
	if b.MarkedKeep {
		kept[b.Name] = slices.Insert(kept[b.Name], 0, "marked "+v1alpha1.Keep)
	}
}

func (r Rules) verdictOn(b Backup, toKeep []string) Verdict {
	switch {
	case len(toKeep) > 0:
		return Verdict{Name: b.Name, Keep: true, Reason: strings.Join(toKeep, ", ")}
	case b.Outcome == Failed:
		return Verdict{Name: b.Name, Reason: fmt.Sprintf("it failed, and keepFailed is %d", r.failuresKept())}
	}
	return Verdict{Name: b.Name, Reason: "no retention rule wants it"}
}

func (r Rules) keepOfOnePVC(backups []Backup, kept reasons) {
	var successes []Backup
	failures := 0
	for _, b := range backups {
		switch {
		case !r.AreSet():
			kept.add(b, "no retention is set")
		case b.Outcome.HasSucceeded():
			successes = append(successes, b)
		case b.Outcome == Unknown:
			kept.add(b, "its outcome is unknown")
		case b.Outcome == Running:
			kept.add(b, "running")
		case failures < r.failuresKept():
			failures++
			kept.add(b, "a recent failure")
		}
	}
	maps.Copy(kept, r.wanted(successes))
	// A success that is not ready keeps its place, but may never come back. So it takes no other's.
	if ready := slices.DeleteFunc(slices.Clone(successes), isNotReady); len(ready) < len(successes) {
		for name, why := range r.wanted(ready) {
			kept.addIfUnwanted(name, "of those that are ready, "+strings.Join(why, ", "))
		}
	}
	if r.AreSet() {
		keepProven(backups, kept)
	}
}

func isNotReady(b Backup) bool {
	return b.Outcome == NotReady
}

// wanted applies the rules to successes, which are newest first.
func (r Rules) wanted(successes []Backup) reasons {
	wanted := reasons{}
	if len(successes) > 0 {
		r.keepRecent(successes, wanted)
		r.keepPeriods(successes, wanted)
	}
	return wanted
}

// keepProven goes by the label, and not by the outcome, which a typo in the spec could hide.
func keepProven(backups []Backup, kept reasons) {
	if i := slices.IndexFunc(backups, func(b Backup) bool { return b.Verified }); i >= 0 {
		kept.add(backups[i], "the newest verified")
	}
	if i := slices.IndexFunc(backups, func(b Backup) bool { return b.Verified && !isNotReady(b) }); i >= 0 {
		kept.addIfUnwanted(backups[i].Name, "of those that are ready, the newest verified")
	}
	if i := slices.IndexFunc(backups, func(b Backup) bool { return b.UnderDrill }); i >= 0 {
		kept.add(backups[i], "under a drill")
	}
}

func (r Rules) keepRecent(successes []Backup, kept reasons) {
	// A slot that had to wait, or an old release's backdated run-now, has the newest data all the same.
	lastStarted := slices.MaxFunc(successes, func(a, b Backup) int { return a.Started.Compare(b.Started) })
	for i, b := range successes {
		switch {
		case i == 0, b.Name == lastStarted.Name:
			kept.add(b, "the newest success")
		case !r.limitSuccesses():
			kept.add(b, "no rule limits successes")
		case i < int(r.KeepLast):
			kept.add(b, "among the last %d", r.KeepLast)
		case r.within > 0 && successes[0].Slot.Sub(b.Slot) <= r.within:
			kept.add(b, "within %s of the newest", r.KeepWithin)
		}
	}
}

// keepPeriods keeps the last success of each of the latest hours, days and so on that have one.
func (r Rules) keepPeriods(successes []Backup, kept reasons) {
	for _, rule := range []struct {
		name     string
		count    int32
		periodOf func(local time.Time) string
	}{
		{"hourly", r.KeepHourly, formatted(hourLayout)},
		{"daily", r.KeepDaily, formatted(time.DateOnly)},
		{"weekly", r.KeepWeekly, isoWeek},
		{"monthly", r.KeepMonthly, formatted("2006-01")},
		{"yearly", r.KeepYearly, formatted("2006")},
	} {
		periods := sets.New[string]()
		for _, b := range successes {
			if periods.Len() == int(rule.count) {
				break
			}
			if period := rule.periodOf(b.Slot.In(r.zone)); !periods.Has(period) {
				periods.Insert(period)
				kept.add(b, "%s for %s", rule.name, period)
			}
		}
	}
}

// AreInOneHour reports whether two slots are in the same hour of the rules' zone, and so in the same period of any rule.
func (r Rules) AreInOneHour(a, b time.Time) bool {
	return a.In(r.zone).Format(hourLayout) == b.In(r.zone).Format(hourLayout)
}

func formatted(layout string) func(time.Time) string {
	return func(t time.Time) string { return t.Format(layout) }
}

func isoWeek(t time.Time) string {
	year, week := t.ISOWeek()
	return fmt.Sprintf("%d-W%02d", year, week)
}

// keepBases keeps the whole chain under each incremental backup that stays.
func keepBases(backups []Backup, neededBases map[string]string, kept reasons) {
	notYetFollowed := map[string]Backup{}
	for _, b := range backups {
		if b.ID != "" {
			notYetFollowed[b.ID] = b
		}
	}
	var follow func(id, neededBy string)
	follow = func(id, neededBy string) {
		base, found := notYetFollowed[id]
		if !found {
			return
		}
		delete(notYetFollowed, id)
		kept.add(base, "the base of %s", neededBy)
		follow(base.Base, base.Name)
	}
	for _, id := range slices.Sorted(maps.Keys(neededBases)) {
		follow(id, neededBases[id])
	}
	for _, b := range backups {
		if len(kept[b.Name]) > 0 {
			follow(b.Base, b.Name)
		}
	}
}
