package cleanup

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Reason says why a Job stays: in a word, by which the status counts, and in full.
type Reason struct{ word, text string }

const reasonBadAnnotation = "BadAnnotation"

func because(word, format string, args ...any) *Reason {
	return &Reason{word: word, text: fmt.Sprintf(format, args...)}
}

// A Verdict says what becomes of a Job, and on whose word.
type Verdict struct {
	*Candidate
	By *Policy
	// Kept says why it stays for as long as nothing changes. Otherwise it goes at Due.
	Kept *Reason
	Due  time.Time
	// DryRunOf is the dry run for which this verdict was found, as if that were live. Nothing comes of it.
	DryRunOf *Policy
}

// Decide returns, newest Job first, a verdict for each Job on which some policy has a say,
// and one more for each dry run that has. The Jobs are those of one namespace.
func Decide(candidates []Candidate) []Verdict {
	newestFirst := make([]*Candidate, len(candidates))
	for i := range candidates {
		newestFirst[i] = &candidates[i]
	}
	slices.SortFunc(newestFirst, func(a, b *Candidate) int {
		return cmp.Or(b.finished.Compare(a.finished), cmp.Compare(b.name, a.name))
	})
	verdicts := make([]Verdict, 0, len(candidates))
	spared := sparedCounts{}
	for _, job := range newestFirst {
		verdicts = append(verdicts, verdictsOn(job, spared)...)
	}
	return verdicts
}

func verdictsOn(job *Candidate, spared sparedCounts) []Verdict {
	var live, dryRuns []Verdict
	for _, p := range job.policies {
		counts := spared
		// The namespaced policies come first. If one has a say, a cluster-wide one is outranked,
		// and this Job must not use up a place in its keepLast.
		if policy.IsClusterWide(p) && len(live) > 0 && !policy.IsClusterWide(live[0].By) {
			counts = sparedCounts{}
		}
		say, hasSay := judge(p, job, counts)
		if hasSay && p.Spec.DryRun {
			dryRuns = append(dryRuns, say)
		} else if hasSay {
			live = append(live, say)
		}
	}

	var verdicts []Verdict
	if len(live) > 0 {
		verdicts = append(verdicts, prevailing(live))
	}
	for _, say := range dryRuns {
		verdict := prevailing(slices.Concat(live, []Verdict{say}))
		verdict.DryRunOf = say.By
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

// prevailing is the order of precedence. A namespaced policy outranks a
// cluster-wide one, and among equals a Job goes only when none keeps it.
func prevailing(says []Verdict) Verdict {
	best := says[0]
	for _, say := range says[1:] {
		if outranks(say, best) {
			best = say
		}
	}
	return best
}

func outranks(a, b Verdict) bool {
	if policy.IsClusterWide(a.By) != policy.IsClusterWide(b.By) {
		return policy.IsClusterWide(b.By)
	}
	if b.Kept != nil {
		return false
	}
	return a.Kept != nil || a.Due.After(b.Due)
}

// sparedCounts says how many places of keepLast are taken in each group of Jobs.
type sparedCounts map[keepLastGroup]int

type keepLastGroup struct {
	policy  *Policy
	cronJob string
	outcome Outcome
}

// judge returns one policy's say on a Job, if it has one. It must see the newest Jobs first.
func judge(p *Policy, job *Candidate, spared sparedCounts) (Verdict, bool) {
	verdict := Verdict{Candidate: job, By: p}
	expiry, namesOutcome := p.Expiries[job.outcome]
	group := keepLastGroup{policy: p, cronJob: job.cronJob, outcome: job.outcome}
	switch {
	case p.Invalid != nil:
		verdict.Kept = because("InvalidPolicy", "%s is invalid", p)
	case p.Spec.Suspend:
		verdict.Kept = because("Suspended", "%s is suspended", p)
	case !namesOutcome:
		return Verdict{}, false
	case job.exempt != nil:
		verdict.Kept = job.exempt
	case job.recreatedBy != "" && p.Spec.ManagedJobs != v1alpha1.ManagedJobsDelete:
		verdict.Kept = because("Managed",
			"%s would create and run it again; managedJobs: Delete overrides that", job.recreatedBy)
	case spared[group] < expiry.KeepLast:
		spared[group]++
		verdict.Kept = because("KeepLast", "it is among the last %d that %s", expiry.KeepLast, job.outcome)
	default:
		verdict.Due = instant.RoundUp(job.finished.Add(ptr.Deref(job.ownTTL, expiry.TTL)))
	}
	return verdict, true
}

// isExpired reports whether the Job's time has come, and nobody is waiting to see it.
func (v Verdict) isExpired(now time.Time) bool {
	return v.Kept == nil && !v.Due.After(now) && v.unseenBy == ""
}

// isToBeDeleted reports whether this pass should delete the Job.
func (v Verdict) isToBeDeleted(now time.Time) bool {
	return v.isExpired(now) && v.DryRunOf == nil && !v.By.isPeer && !pass.MustWait(v.By, v.namespace, v.Due, now)
}

// Why explains the verdict.
func (v Verdict) Why() string {
	if v.Kept != nil {
		return v.Kept.text
	}
	why := fmt.Sprintf("it %s at %s, with a TTL of %s",
		v.outcome, instant.Format(v.finished), duration.Format(v.Due.Sub(v.finished)))
	if v.unseenBy != "" {
		why += ", but " + v.unseenBy + " has yet to see that"
	}
	return why
}
