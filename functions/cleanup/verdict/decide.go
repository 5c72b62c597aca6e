package verdict

import (
	"cmp"
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

// A Verdict says what becomes of an object, and on whose word.
type Verdict struct {
	Match
	By *Entry
	// Kept says why it stays for as long as nothing changes. Otherwise it expires at Due.
	Kept *kinds.Reason
	Due  time.Time
	// putOffBy is the Override because of which Due is that late, or nil. ownDue is what it would be without.
	putOffBy *override.Override
	ownDue   time.Time
	// DryRunOf is the dry run for which this verdict was found, as if that were live. Nothing comes of it.
	DryRunOf *Policy
	// overruled are the other policies that had a say.
	overruled []*Policy
}

// decide returns, newest first, a verdict for each object on which some entry has a say, and one more for
// each dry run that has. The selections are those of one namespace, with the namespaced policies' first.
func decide(selections []selection, overrides override.Set) []Verdict {
	says := map[*kinds.Object][]Verdict{}
	for _, s := range selections {
		spared := sparedCounts{}
		for _, m := range slices.SortedFunc(slices.Values(s.matches), NewestFirst) {
			counts := spared
			if isOutranked(s.entry, says[m.Object]) {
				counts = sparedCounts{} // the object must not use up a place in its keepLast
			}
			if say, hasSay := judge(s, m, counts); hasSay {
				says[m.Object] = append(says[m.Object], say.under(overrides))
			}
		}
	}
	verdicts := make([]Verdict, 0, len(says))
	for _, onOneObject := range says {
		verdicts = appendVerdicts(verdicts, onOneObject)
	}
	slices.SortStableFunc(verdicts, func(a, b Verdict) int { return NewestFirst(a.Match, b.Match) })
	return verdicts
}

// NewestFirst orders objects by when they finished, or else were created.
func NewestFirst(a, b Match) int {
	return cmp.Or(b.date().Compare(a.date()), cmp.Compare(b.Name, a.Name), cmp.Compare(b.Version.UID, a.Version.UID))
}

// date is when the object finished, or else when it was created.
func (m Match) date() time.Time {
	if m.End.Outcome == kinds.Unfinished {
		return m.Created
	}
	return m.End.Time
}

func isLive(say Verdict) bool {
	return !say.By.Policy.Spec.DryRun
}

func isOutranked(e *Entry, says []Verdict) bool {
	return policy.IsClusterWide(e.Policy) && slices.ContainsFunc(says, func(say Verdict) bool {
		return isLive(say) && !policy.IsClusterWide(say.By.Policy)
	})
}

// appendVerdicts adds those that follow from the says on one object.
func appendVerdicts(verdicts, says []Verdict) []Verdict {
	if slices.ContainsFunc(says, isLive) {
		verdicts = append(verdicts, prevailing(says, nil))
	}
	var dryRuns []*Policy
	for _, say := range says {
		if p := say.By.Policy; !isLive(say) && !slices.Contains(dryRuns, p) {
			dryRuns = append(dryRuns, p)
			verdicts = append(verdicts, prevailing(says, p))
		}
	}
	return verdicts
}

// prevailing returns the verdict among the live says, and those of a dry run unless that is nil.
func prevailing(says []Verdict, dryRun *Policy) Verdict {
	var best Verdict
	var policies []*Policy
	for _, say := range says {
		if !isLive(say) && say.By.Policy != dryRun {
			continue
		}
		if best.By == nil || outranks(say, best) {
			best = say
		}
		policies = append(policies, say.By.Policy)
	}
	best.DryRunOf = dryRun
	for _, p := range slices.Compact(policies) {
		if p != best.By.Policy {
			best.overruled = append(best.overruled, p)
		}
	}
	return best
}

// outranks is the order of precedence. A namespaced policy outranks a
// cluster-wide one, and among equals an object goes only when none keeps it.
func outranks(a, b Verdict) bool {
	if policy.IsClusterWide(a.By.Policy) != policy.IsClusterWide(b.By.Policy) {
		return policy.IsClusterWide(b.By.Policy)
	}
	if a.Kept != nil || b.Kept != nil {
		return b.Kept == nil
	}
	if !a.Due.Equal(b.Due) {
		return a.Due.After(b.Due)
	}
	return a.By.notice() > b.By.notice()
}

// Concerned returns the policies in whose status a verdict counts. A dry run counts only the verdicts found for it.
func (v *Verdict) Concerned() []*Policy {
	if v.DryRunOf != nil {
		return []*Policy{v.DryRunOf}
	}
	return append([]*Policy{v.By.Policy}, v.overruled...)
}
