package scale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/cli/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// Forecast adds what the policies will do to their targets in a namespace, or in any.
func (f *Function) Forecast(ctx context.Context, policies []*policy.Scale, namespace string, out *forecast.Forecast) error {
	w, err := f.observe(ctx, policies, nil, namespace)
	if err != nil {
		return err
	}
	for _, t := range w.targets {
		if t.unsized() {
			if err := readScale(ctx, f.env.Kube, t.workload); err != nil {
				return fmt.Errorf("reading the size of %s: %w", t.ref(), err)
			}
		}
	}
	return foresee(w, true, out)
}

// ForecastOffline stands in a workload of unknown size for each entry of spec.targets.
func ForecastOffline(policies []*policy.Scale, pings []*policy.PingSource, out *forecast.Forecast) error {
	w, targets := &world{now: out.Now}, map[kube.Ref]*target{}
	for _, s := range policies {
		p := newPlan(s, "")
		for _, r := range p.rules {
			r.slots.ResolveFrom(pings)
		}
		p.setClock(w.now)
		w.plans = append(w.plans, p)
		for _, wish := range p.wishes {
			ref := kube.Resource{Group: wish.kind.Group, Kind: wish.Kind}.Ref(p.Namespace, cmp.Or(wish.Name, "{"+wish.selector.String()+"}"))
			if p.Namespace == "" {
				ref.Namespace = "{" + metav1.FormatLabelSelector(p.Spec.NamespaceSelector) + "}"
			}
			if p.active() && targets[ref] == nil {
				targets[ref] = &target{workload: &object{ref: ref, state: state{size: exactly(1)}}}
				w.targets = append(w.targets, targets[ref])
			}
			if p.active() && !slices.Contains(targets[ref].plans, p) {
				targets[ref].plans = append(targets[ref].plans, p)
			}
		}
	}
	overlaps := joinOverlaps(w.targets)
	err := foresee(w, false, out)
	for _, part := range out.Policies {
		part.Notes = append(part.Notes, overlaps[part.Ref]...)
	}
	return err
}

// joinOverlaps gives a named target the plans that select everything, and returns a note for each that only might select it.
func joinOverlaps(targets []*target) map[kube.Ref][]string {
	notes, open := map[kube.Ref][]string{}, func(t *target) bool { return strings.Contains(t.ref().Namespace+t.ref().Name, "{") }
	for _, wide := range slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return !open(t) }) {
		for _, t := range targets {
			a, b := wide.ref(), t.ref()
			if open(t) || a.Resource != b.Resource || a.Name[0] != '{' && a.Name != b.Name || a.Namespace[0] != '{' && a.Namespace != b.Namespace {
				continue
			}
			for _, p := range wide.plans {
				if a.Namespace == b.Namespace && a.Name == "{}" {
					t.plans = append(t.plans, p)
				} else if ref := policy.Ref(p); !slices.Contains(t.plans, p) {
					notes[ref] = append(notes[ref], fmt.Sprintf("it may also match %s, whose chart leaves that out; only a cluster can tell", b))
				}
			}
		}
	}
	return notes
}

// A seer follows targets through the period.
type seer struct {
	out   *forecast.Forecast
	parts map[*plan]*forecast.Policy
	sized bool // the targets' sizes are real
}

func foresee(w *world, sized bool, out *forecast.Forecast) error {
	s := seer{out, map[*plan]*forecast.Policy{}, sized}
	for _, p := range w.plans {
		part := out.Add(p, p.Spec.Switches, p.Spec.TimeZone, p.Spec.ExcludeDates, p.invalid)
		for _, r := range p.rules {
			part.Excluded[r.Name], _ = schedule.ParseDays(r.ExcludeDates) // the plan has checked them
			part.Caveat(r.slots)
		}
		for _, failure := range p.failures {
			part.Notes = append(part.Notes, failure.Target+": "+failure.Message)
		}
		s.parts[p] = part
	}
	for _, t := range w.targets {
		if t.kept() {
			continue
		} else if err := t.obstacle(); err != nil {
			s.parts[t.plans[0]].Notes = append(s.parts[t.plans[0]].Notes, fmt.Sprintf("%s: %v", t.ref(), err))
			continue
		}
		errs := []error{s.follow(t, nil)}
		for _, p := range t.plans {
			if p.Spec.DryRun {
				errs = append(errs, s.follow(t, p))
			}
		}
		if err := cmp.Or(errs...); err != nil {
			return fmt.Errorf("%s: %w", t.ref(), err)
		}
	}
	return nil
}

// follow takes a copy of the target through the period under the live plans, and under one dry run as if it were live.
func (s seer) follow(original *target, dry *plan) error {
	t, track := &target{workload: clone(original.workload), hpa: clone(original.hpa), plans: original.live()}, forecast.Track{Target: original.ref().String()}
	if dry != nil {
		t.plans, track.Target = append(t.plans, dry), fmt.Sprintf("%s, were %s no dry run", track.Target, dry.Name)
	} else if len(t.plans) == 0 {
		return nil
	}
	track.Zone, track.Points = s.parts[t.plans[0]].Zone, []forecast.Point{s.point(t, releaseRule, s.out.Now)}
	for now, n := s.out.Now, 0; !now.IsZero() && now.Before(s.out.Until); now, n = t.nextTime(now), n+1 {
		if n > forecast.MaxSteps {
			return forecast.ErrTooMany
		}
		o := decide(t, t.plans, now)
		if o == nil || !o.due && !o.recheck {
			continue
		}
		steps := resize(t, o)
		change := describe(steps)
		if !o.due && change == "" {
			continue
		}
		for _, step := range steps {
			step.object.state = step.to
		}
		if r := o.rule; r.Once && r.spent.IsZero() {
			r.spent = o.slot
			defer func() { r.spent = time.Time{} }() // for the next target
		}
		point := s.point(t, o.rule, now)
		if track.Points = append(track.Points, point); !s.sized {
			change = point.Label
		}
		if part := s.parts[o.plan]; s.out.Covers(now) && (dry == nil || o.plan == dry) {
			part.Steps = append(part.Steps, forecast.Step{Time: now, Rule: o.rule.Name, What: slices.DeleteFunc([]string{change}, func(c string) bool { return c == "" })})
		}
	}
	s.out.Tracks = append(s.out.Tracks, track)
	return nil
}

func clone(o *object) *object {
	if o == nil {
		return nil
	}
	return new(*o)
}

// point is the target's size after a rule, or without a real size, the rule's own words for it.
func (s seer) point(t *target, r *rule, now time.Time) forecast.Point {
	at := func(height int32, format string, args ...any) forecast.Point {
		return forecast.Point{Time: now, Label: fmt.Sprintf(format, args...), Height: height}
	}
	switch shown, cron := cmp.Or(t.hpa, t.workload), t.ref().Kind == kube.CronJobs.Kind; {
	case s.sized && t.workload != nil && t.workload.size.max == 0:
		return at(0, "%s", t.workload.format(t.workload.size))
	case s.sized:
		return at(shown.size.min, "%s", shown.format(shown.size))
	case r.sleeps() && cron:
		return at(0, "suspended")
	case r.sleeps():
		return at(0, "0 replicas")
	case r.Restore, cron:
		return at(forecast.Unknown, "original size")
	case r.Replicas != nil && (t.ref().Kind == kube.Autoscalers.Kind || slices.ContainsFunc(t.plans, func(p *plan) bool { return p.Spec.Autoscaler != nil })):
		return at(*r.Replicas, "at least %d", *r.Replicas)
	case r.Replicas != nil:
		return at(*r.Replicas, "%s", wording.Count(*r.Replicas, "replica"))
	case r.MinReplicas == nil:
		return at(*r.MaxReplicas, "at most %d", *r.MaxReplicas)
	case r.MaxReplicas == nil:
		return at(max(*r.MinReplicas, 1), "at least %d", *r.MinReplicas)
	}
	return at(max(*r.MinReplicas, 1), "%d to %d", *r.MinReplicas, *r.MaxReplicas)
}

// nextTime is when anything next happens to the target.
func (t *target) nextTime(now time.Time) (next time.Time) {
	for _, p := range t.plans {
		next = instant.Earliest(next, p.nextFor([]*target{t}, now))
	}
	return next
}
