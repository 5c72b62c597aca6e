package cleanup

import (
	"cmp"
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// A tally is what a pass found for one policy.
type tally struct {
	deleted  int
	shown    []string // the first few of those, each with its reason
	waiting  int32
	kept     map[string]v1alpha1.KeptJobs
	faults   []string
	warnings []string
	next     time.Time
}

// count gives each verdict to the policies that it concerns.
func (w *world) count(verdicts []*verdict) {
	for _, v := range verdicts {
		for _, p := range v.job.plans {
			hasSay := p.expiries[v.job.outcome] != nil || p.invalid != nil
			if hasSay && !v.gone && (p == v.rehearsal || v.rehearsal == nil && !p.Spec.DryRun) {
				w.countFor(p, v)
			}
		}
	}
	if until := batchUntil(verdicts, w.now); !until.IsZero() {
		for _, p := range w.plans {
			if !p.tally.next.IsZero() {
				p.tally.next = instant.Latest(p.tally.next, until)
			}
		}
	}
}

func (w *world) countFor(p *plan, v *verdict) {
	t := &p.tally
	switch gone := v.deleted || v.rehearsal != nil && v.ripe(w.now); {
	case gone && v.by == p:
		if t.deleted++; t.deleted <= wording.Few {
			t.shown = append(t.shown, fmt.Sprintf("%s (%s)", v.job, v.why()))
		}
	case gone:
	case v.kept != nil:
		t.keep(p, v)
	default:
		t.waiting++
	}
	switch {
	case v.by != p || v.deleted:
	case v.err != nil:
		t.faults = append(t.faults, fmt.Sprintf("%s: %v", v.job, v.err))
	case v.kept == nil && v.due.After(w.now):
		t.next = instant.Earliest(t.next, v.due)
	case v.kept == nil && v.job.unseen != "" && w.now.Sub(v.job.finished) < lastRecheck:
		t.next = instant.Earliest(t.next, chore.Recheck(v.job.finished, w.now, lastRecheck))
	}
	if e := p.expiries[v.job.outcome]; w.oneJob && e != nil && e.keepLast > 0 && !p.Spec.Suspend && v.job.exempt == nil {
		t.next = instant.Earliest(t.next, recount(p, w.now))
	}
}

// lastRecheck is the age from which a Job that someone has yet to see is left to the heartbeat.
const lastRecheck = 10 * time.Minute

func (t *tally) keep(p *plan, v *verdict) {
	why := *v.kept
	if v.by != p && v.job.exempt == nil {
		why = reason{"OtherPolicy", fmt.Sprintf("%s keeps it: %s", v.by, why.text)}
	}
	example := fmt.Sprintf("%s is kept because %s", v.job, why.text)
	if why.word == badAnnotation {
		t.warnings = append(t.warnings, example)
	}
	if t.kept == nil {
		t.kept = map[string]v1alpha1.KeptJobs{}
	}
	entry := t.kept[why.word]
	t.kept[why.word] = v1alpha1.KeptJobs{Reason: why.word, Count: entry.Count + 1, Example: cmp.Or(entry.Example, example)}
}
