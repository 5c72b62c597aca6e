package cleanup

import "time"

// A verdict says what becomes of a Job, and on whose word.
type verdict struct {
	job  *job
	by   *plan
	kept bool      // for as long as nothing changes
	due  time.Time // otherwise, when it goes

	deleted bool // set by apply
	err     error
}

// decide returns a verdict for each Job on which some policy has a say.
// Among several, a Job goes only when none keeps it.
func decide(w *world, _ time.Time) (verdicts []*verdict) {
	for _, j := range w.jobs {
		var v *verdict
		for _, p := range j.plans {
			if say := judge(p, j); say != nil && (v == nil || !v.kept && (say.kept || say.due.After(v.due))) {
				v = say
			}
		}
		if v != nil {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

func judge(p *plan, j *job) *verdict {
	e := p.expiryOf(j)
	switch {
	case p.invalid != nil || p.Spec.Suspend:
	case e == nil:
		return nil
	case !j.keep && !j.ours && j.manager == "" && j.awaitedBy == "" && !j.finished.IsZero():
		return &verdict{job: j, by: p, due: j.finished.Add(e.ttl)}
	}
	return &verdict{job: j, by: p, kept: true}
}
