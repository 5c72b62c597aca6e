package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A sweep lists each kind once, and queues each namespace with its part. It does not keep its own key meanwhile, so a
// namespace that hangs holds up no later sweep. The parts' summaries are then added up for the cluster policies.

// handOut queues a sweep's parts. Those of the namespaces that have changed since get no work, and so list for themselves.
func (q *Queue) handOut(sweep *Pass, parts map[string]Work, changedIn []string) {
	sweep.total = &clusterWork{Work: cmp.Or[Work](parts[Everywhere], NoWork{}), isWhole: true}
	q.clusterStatuses.keepOnly(sweep.total.Policies())
	delete(parts, Everywhere)
	for _, namespace := range changedIn {
		parts[namespace] = nil
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	maps.DeleteFunc(q.states, func(key string, s *keyState) bool {
		_, hasPart := parts[key]
		return !hasPart && len(s.passes) == 0 && s.shared == nil && s.changed.Before(sweep.readAt) && s.plannedAt.Before(sweep.readAt)
	})
	for _, namespace := range slices.Sorted(maps.Keys(parts)) {
		part := q.newPass(sweep.ctx, namespace)
		part.InSweep, part.work, part.readAt = true, parts[namespace], sweep.readAt
		sweep.parts = append(sweep.parts, part)

		// It takes the place of an earlier sweep's part that is still waiting.
		s := q.state(namespace)
		if i := slices.IndexFunc(s.passes, func(p *Pass) bool { return p.InSweep && p.turns == 0 }); i >= 0 {
			s.passes[i].work = nil
			close(s.passes[i].ended)
			s.passes[i] = part
		}
		q.push(part, false)
	}
}

// recordClusterPolicies follows a pass that was asked for. One namespace cannot say how a cluster policy is doing,
// so it records only what it has done. A sweep waits for its parts, and writes whole statuses.
func (q *Queue) recordClusterPolicies(p *Pass) Result {
	passes := append(slices.Clone(p.parts), p)
	if p.total != nil {
		q.addUp(p)
		passes = append(passes, q.runUnderClusterKey(p.ctx, p.total))
	} else if len(p.forCluster) > 0 {
		passes = append(passes, q.recordActions(p.ctx, p.forCluster))
	}

	result := Result{Kept: Appointment{Time: p.began, Namespace: p.key}}
	census := map[string]int{"active": 0, "suspended": 0, "failing": 0}
	for _, one := range passes {
		<-one.ended
		result.Next = instant.Earliest(result.Next, one.next, one.nextSweep)
		result.Err = cmp.Or(result.Err, one.err)
		for _, state := range one.census {
			census[state]++
		}
	}
	if p.total != nil && p.total.isWhole {
		q.env.Census(p.ctx, census)
	}
	return result
}

// addUp takes in each part when it has ended. Once a turn it records the actions so far, so that a crash loses few counts.
func (q *Queue) addUp(sweep *Pass) {
	turn := time.NewTicker(turnLength)
	defer turn.Stop()
	for waiting := slices.Clone(sweep.parts); len(waiting) > 0; {
		select {
		case <-waiting[0].ended:
			sweep.total.take(waiting[0])
			waiting = waiting[1:]
		case <-turn.C:
			waiting = slices.DeleteFunc(waiting, sweep.total.take)
			<-q.recordActions(sweep.ctx, sweep.total.sums).ended
		}
	}
}

func (q *Queue) recordActions(ctx context.Context, summaries []Summary) *Pass {
	return q.runUnderClusterKey(ctx, &clusterWork{Work: NoWork{}, sums: summaries})
}

func (q *Queue) runUnderClusterKey(ctx context.Context, work *clusterWork) *Pass {
	q.mu.Lock()
	defer q.mu.Unlock()
	p := q.newPass(ctx, clusterKey)
	p.work, p.readAt = work, time.Now()
	q.push(p, true)
	return p
}

// clusterWork is the function's Work for its cluster policies, with the namespaces' summaries added to its own.
type clusterWork struct {
	Work
	// sums has one for each generation of a policy that some namespace has seen.
	sums []Summary
	// isWhole says that they have all namespaces.
	isWhole bool
	// panicked is a part that could not say what it has found, if there is one.
	panicked *Pass
}

// take reports whether a part has ended, and if so adds its summaries to the sums.
func (w *clusterWork) take(part *Pass) bool {
	select {
	case <-part.ended:
	default:
		return false
	}
	w.isWhole = w.isWhole && part.isWhole
	if part.panicked != nil {
		w.panicked = part
	}
	for _, s := range part.forCluster {
		if i := indexOf(w.sums, s); i >= 0 {
			w.sums[i].Add(s)
		} else {
			w.sums = append(w.sums, s)
		}
	}
	part.forCluster = nil
	return true
}

func (w *clusterWork) Summaries() []Summary {
	all := slices.Clone(w.Work.Summaries())
	for _, sum := range w.sums {
		if i := indexOf(all, sum); i >= 0 {
			all[i].Add(sum)
		} else {
			w.isWhole = false // the policy is new, or has been edited, and its event brings another sweep
			all = append(all, sum)
		}
	}
	w.sums = nil
	for i, s := range all {
		if !w.isWhole {
			all[i] = onlyActions{s}
		} else if w.panicked != nil {
			all[i] = afterPanic{s, w.panicked}
		}
	}
	return all
}

func indexOf(summaries []Summary, like Summary) int {
	return slices.IndexFunc(summaries, func(s Summary) bool {
		return s.Policy().GetUID() == like.Policy().GetUID() && s.Policy().GetGeneration() == like.Policy().GetGeneration()
	})
}

type onlyActions struct{ Summary }

func (o onlyActions) Status() Status {
	status := o.Summary.Status()
	status.Describe = nil
	return status
}

type afterPanic struct {
	Summary
	part *Pass
}

// Status fails the policy in that one namespace, so that it does not back off in the others.
func (a afterPanic) Status() Status {
	status := a.Summary.Status()
	describe := status.Describe
	status.Describe = func(changed policy.Policy) Finding {
		finding := describe(changed)
		finding.Ready = Invalid(fmt.Errorf("in namespace %s: %w", a.part.key, a.part.panicked))
		finding.FailedIn = append(finding.FailedIn, a.part.key)
		return finding
	}
	return status
}
