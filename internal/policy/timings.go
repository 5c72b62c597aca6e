package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Scale holds either kind of scale policy: the cluster kind's fields include the other's.
type Scale = v1alpha1.ClusterScaleSchedule

// ScaleTimings returns the timing of each rule.
func ScaleTimings(s *Scale) (timings []*Timing, err error) {
	calendar, err := Calendar(s, s.Spec.TimeZone, s.Spec.ExcludeDates)
	if err != nil {
		return nil, err
	}
	for _, rule := range s.Spec.Rules {
		own := calendar
		days, daysErr := schedule.ParseDays(rule.ExcludeDates)
		own.Exclude = slices.Concat(calendar.Exclude, days)
		t, err := NewTiming(s, rule.When, own, instant.OrZero(s.Status.Rule(rule.Name).LastSlot))
		if err := errors.Join(daysErr, err); err != nil {
			return nil, fmt.Errorf("rule %q: %w", rule.Name, err)
		}
		timings = append(timings, t)
	}
	return timings, nil
}

// BackupTimings returns the one timing of a schedule.
func BackupTimings(s *v1alpha1.BackupSchedule) ([]*Timing, error) {
	calendar, err := Calendar(s, s.Spec.TimeZone, s.Spec.ExcludeDates)
	if err != nil {
		return nil, err
	}
	t, err := NewTiming(s, s.Spec.When, calendar, instant.OrZero(s.Status.LastScheduleTime))
	if err != nil {
		return nil, err
	}
	return []*Timing{t}, nil
}

// Concerned returns the policies of one kind for which an event may have made a slot due:
// those that a ping picks, the one that changed, or those that follow the Job or PingSource that did.
func Concerned[T any, P Pointer[T]](ctx context.Context, c *kube.Client, r kube.Resource, scope chore.Scope, timings func(P) ([]*Timing, error)) ([]P, error) {
	var follows func(*Timing) bool
	switch {
	case scope.Picks(r):
		return List[T, P](ctx, c, r, scope.Query())
	case r.ClusterScoped:
		return nil, nil
	case scope.About(kube.PingSources):
		follows = func(t *Timing) bool { return t.Follows(scope.Name) }
	case scope.About(kube.Jobs) && !scope.Gone:
		jobs, err := kube.All[batchv1.Job](ctx, c, kube.Jobs, scope.Query())
		if len(jobs) == 0 || kube.TerminalCondition(jobs[0]) == nil {
			return nil, err
		}
		follows = func(t *Timing) bool { return t.Awaits(jobs[0]) }
	default:
		return nil, nil
	}
	policies, err := List[T, P](ctx, c, r, kube.Query{Namespace: scope.Namespace})
	return slices.DeleteFunc(policies, func(p P) bool {
		all, _ := timings(p) // an invalid policy follows nothing
		return !slices.ContainsFunc(all, follows)
	}), err
}

// A Waiter is a policy whose slots come from Jobs.
type Waiter struct {
	Ref kube.Ref
	*Timing
}

// Waiters returns those of a namespace, or of all, by namespace. Cleanup must keep the Jobs that they await.
func Waiters(ctx context.Context, c *kube.Client, namespace string) (map[string][]Waiter, error) {
	waiters := map[string][]Waiter{}
	if err := addWaiters[Scale](ctx, c, ScaleSchedules, namespace, ScaleTimings, waiters); err != nil {
		return nil, err
	}
	return waiters, addWaiters[v1alpha1.BackupSchedule](ctx, c, BackupSchedules, namespace, BackupTimings, waiters)
}

func addWaiters[T any, P Pointer[T]](ctx context.Context, c *kube.Client, r kube.Resource, namespace string, timings func(P) ([]*Timing, error), waiters map[string][]Waiter) error {
	found, err := kube.List(ctx, c, r, kube.Query{Namespace: namespace}, func(object *T) (own []Waiter, ok bool) {
		all, _ := timings(object)
		for _, t := range all {
			if t.afterJob != nil {
				own = append(own, Waiter{r.Of(P(object)), t})
			}
		}
		return own, len(own) > 0
	})
	for _, w := range slices.Concat(found...) {
		waiters[w.Ref.Namespace] = append(waiters[w.Ref.Namespace], w)
	}
	return kube.IgnoreNotFound(err)
}
