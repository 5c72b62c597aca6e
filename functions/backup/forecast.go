package backup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/forecast"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// maxImagined bounds the backups to come that retention is followed through, since each slot judges them all.
const maxImagined = 1000

// Forecast adds the backups to come, and what becomes of those that exist, if each succeeds at once.
func (f *Function) Forecast(ctx context.Context, schedules []*v1alpha1.BackupSchedule, out *forecast.Forecast) error {
	plans, err := f.observe(ctx, schedules...)
	for i := 0; err == nil && i < len(plans); i++ {
		err = foresee(plans[i], out)
	}
	return err
}

// ForecastOffline adds the backups to come.
func ForecastOffline(schedules []*v1alpha1.BackupSchedule, pings []*policy.PingSource, out *forecast.Forecast) error {
	for _, s := range schedules {
		p := newPlan(s)
		if p.resource.Kind = s.Spec.Template.Kind; p.slots != nil {
			p.slots.ResolveFrom(pings)
		}
		if err := foresee(p, out); err != nil {
			return err
		}
	}
	return nil
}

func foresee(p *plan, out *forecast.Forecast) error {
	part := out.Add(p, p.Spec.Switches, p.Spec.TimeZone, p.Spec.ExcludeDates, p.invalid)
	if fault := cmp.Or(p.unseen, p.unmet); fault != nil {
		part.Notes = append(part.Notes, fault.Message)
	}
	if p.invalid != nil || p.unseen != nil {
		return nil
	}
	if part.Caveat(p.slots); p.kind.caveat != nil && (p.retention.set() || p.kind.shared) {
		part.Notes = slices.DeleteFunc(append(part.Notes, p.kind.caveat(p.templateSpec())), func(note string) bool { return note == "" })
	}
	p.BackupSchedule = p.DeepCopy()
	p.Spec.DryRun, p.Status.Retry = false, nil
	existing, fates := slices.Clone(p.backups), map[*backup]forecast.Fate{}
	for now, n := out.Now, 0; !now.IsZero() && now.Before(out.Until); n++ {
		if n > 2*forecast.MaxSteps {
			return fmt.Errorf("%s: %w", part.Ref, forecast.ErrTooMany)
		}
		d := decide(p, now)
		following := len(existing) > 0 && len(p.backups) < len(existing)+maxImagined
		for _, v := range d.verdicts {
			if following && slices.Contains(existing, v.backup) {
				fates[v.backup] = forecast.Fate{Why: v.reason}
			}
		}
		gone, again := d.imagine(following)
		for _, b := range gone {
			fates[b] = forecast.Fate{Why: fates[b].Why, Goes: now}
		}
		for _, id := range d.create {
			if out.Covers(now) {
				part.Steps = append(part.Steps, forecast.Step{Time: now, What: []string{fmt.Sprintf("create %s %s", p.resource.Kind, p.name(id))}})
			}
		}
		if !again {
			now = d.nextSlot()
		}
	}
	for _, b := range existing {
		fate := cmp.Or(fates[b], forecast.Fate{Why: "it is being deleted", Goes: out.Now})
		if !b.expires.IsZero() && b.expires.Before(cmp.Or(fate.Goes, out.Until)) {
			fate = forecast.Fate{Why: "its own ttl runs out", Goes: instant.Latest(b.expires, out.Now)}
		}
		fate.Object = p.resource.Ref(p.Namespace, b.name).String()
		part.Fates = append(part.Fates, fate)
	}
	return nil
}

// imagine is apply in a world where everything works at once. It returns the backups that go,
// and whether to decide again at the same time. Unless retention is being followed, it forgets the rest.
func (d *decision) imagine(following bool) (gone []*backup, again bool) {
	p := d.plan
	for _, v := range d.prune {
		gone = append(gone, v.backup)
	}
	gone = append(gone, d.remove...)
	p.Status, p.backups = *d.status, slices.DeleteFunc(p.backups, func(b *backup) bool { return !following || slices.Contains(gone, b) })
	for _, id := range d.create {
		p.backups = slices.Insert(p.backups, 0, &backup{identity: id, name: p.name(id), started: d.now})
	}
	for _, b := range p.backups {
		if b.state == running && !b.overdue && !b.doubtful {
			b.state, b.finished, again = succeeded, d.now, true
		}
	}
	return gone, again || len(d.remove) > 0
}
