package cleanup

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A reason says why a Job stays: in a word, by which the status counts, and in full.
type reason struct{ word, text string }

const (
	badAnnotation = "BadAnnotation"
	keptLast      = "KeepLast"
)

// A verdict says what becomes of a Job, and on whose word.
type verdict struct {
	job  *job
	by   *plan
	kept *reason   // for as long as nothing changes
	due  time.Time // otherwise, when it goes
	// rehearsal is the dry run for which the verdict was found, as if it were live. Nothing comes of it.
	rehearsal *plan

	deleted, gone bool // set by apply: by us, or by someone else first
	err           error
}

// ripe reports whether the Job is to go now.
func (v *verdict) ripe(now time.Time) bool {
	return v.kept == nil && !v.due.After(now) && v.job.unseen == ""
}

// decide returns a verdict for each Job on which some policy has a say, and one more for each dry run.
func decide(w *world) (verdicts []*verdict) {
	slices.SortFunc(w.jobs, func(a, b *job) int { // newest first, for keepLast
		return cmp.Or(b.finished.Compare(a.finished), cmp.Compare(b.name, a.name), cmp.Compare(b.namespace, a.namespace))
	})
	spared := map[group]int{}
	for _, j := range w.jobs {
		var live *verdict
		var dry []*verdict
		for _, p := range j.plans {
			places := spared
			if p.Namespace == "" && live != nil && live.by.Namespace != "" {
				places = map[group]int{} // it is outranked here, so the Job must use up none of its keepLast
			}
			if say := judge(p, j, places); say != nil && p.Spec.DryRun {
				dry = append(dry, say)
			} else if say != nil {
				live = prevail(live, say)
			}
		}
		if live != nil {
			verdicts = append(verdicts, live)
		}
		for _, say := range dry {
			v := *prevail(live, say)
			v.rehearsal = say.by
			verdicts = append(verdicts, &v)
		}
	}
	return verdicts
}

// prevail is the order of precedence: a namespaced policy outranks a cluster-wide
// one, and among equals a Job goes only when none keeps it.
func prevail(a, b *verdict) *verdict {
	switch {
	case a == nil:
		return b
	case a.by.Namespace != b.by.Namespace:
		if a.by.Namespace == "" {
			return b
		}
	case a.kept == nil && (b.kept != nil || b.due.After(a.due)):
		return b
	}
	return a
}

// A group is the Jobs among which keepLast counts.
type group struct {
	plan               *plan
	namespace, cronJob string
	outcome            outcome
}

// judge returns one policy's say on a Job, or nil. It must see the newest Jobs first.
func judge(p *plan, j *job, spared map[group]int) *verdict {
	keep := func(word, format string, args ...any) *verdict {
		return &verdict{job: j, by: p, kept: &reason{word, fmt.Sprintf(format, args...)}}
	}
	e, g := p.expiries[j.outcome], group{p, j.namespace, j.cronJob, j.outcome}
	switch {
	case p.invalid != nil:
		return keep("InvalidPolicy", "%s is invalid", p)
	case p.Spec.Suspend:
		return keep("Suspended", "%s is suspended", p)
	case e == nil:
		return nil
	case j.exempt != nil:
		return &verdict{job: j, by: p, kept: j.exempt}
	case j.manager != "" && p.Spec.ManagedJobs != v1alpha1.ManagedJobsDelete:
		return keep("Managed", "%s would create and run it again; managedJobs: Delete overrides that", j.manager)
	case spared[g] < e.keepLast:
		spared[g]++
		return keep(keptLast, "it is among the last %d that %s", e.keepLast, j.outcome)
	}
	return &verdict{job: j, by: p, due: instant.RoundUp(j.finished.Add(ptr.Deref(j.ttl, e.ttl)))}
}

// why explains a verdict.
func (v *verdict) why() string {
	if v.kept != nil {
		return v.kept.text
	}
	why := fmt.Sprintf("it %s at %s, with a TTL of %s", v.job.outcome, instant.Format(v.job.finished), duration.Format(v.due.Sub(v.job.finished)))
	if v.job.unseen != "" {
		why += ", but " + v.job.unseen + " has yet to see that"
	}
	return why
}
