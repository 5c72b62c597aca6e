package target

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file orders a namespace's targets by their stages. Nothing is remembered between passes: what a stage
// waits for is in the targets' status, and since when is in a label on them.

// A direction is the way in which a rule takes a target through the stages.
type direction int

const (
	// staying is for any other change of size, which waits for nothing.
	staying direction = iota
	waking
	goingToZero
)

// comesBefore reports whether stage a has its turn before stage b.
func (d direction) comesBefore(a, b int32) bool {
	return d == waking && a < b || d == goingToZero && a > b
}

// A stageOrder is what the stages of one namespace may have to wait for.
type stageOrder struct {
	stages   []int32
	blockers map[direction][]blocker
}

// newStageOrder returns nil for targets that are all in one stage.
func newStageOrder(targets []Target, unread []blocker, now time.Time) *stageOrder {
	targets = slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return len(t.Policies) == 0 })
	stages := sets.New[int32]()
	for _, t := range targets {
		stages.Insert(t.stage)
	}
	for _, b := range unread {
		stages.Insert(b.stage)
	}
	if stages.Len() < 2 {
		return nil
	}
	order := &stageOrder{
		stages:   sets.List(stages),
		blockers: map[direction][]blocker{waking: slices.Clone(unread), goingToZero: slices.Clone(unread)},
	}
	for _, t := range targets {
		if b, d := t.asBlocker(now); d != staying {
			order.blockers[d] = append(order.blockers[d], b)
		}
	}
	// They are sorted so that a message names the same one in every pass.
	for _, blockers := range order.blockers {
		slices.SortFunc(blockers, func(a, b blocker) int { return cmp.Compare(a.name, b.name) })
	}
	return order
}

// directionUnder returns the way in which a rule that has yet to be applied takes the target.
func (t Target) directionUnder(active ActiveRule) direction {
	o, goal := t.Workload, active.Goal()
	switch {
	case o == nil:
		return staying
	case goal.Sleeps() && (!o.IsAsleep() || o.ViaScale): // the labels of that one come before its size
		return goingToZero
	case !goal.Sleeps() && o.IsAsleep() && (o.HasSaved || goal.NeedsPods()):
		return waking
	}
	return staying
}

// A position is a target's place among the stages, under the rule in force.
type position struct {
	Direction direction
	// waitsFor is what it has to wait for, if anything. GaveUpOn is what it has waited for in vain.
	waitsFor, GaveUpOn *blocker
	// Follows says that another stage comes before it, and IsAwaited that another comes after.
	Follows, IsAwaited bool
}

func (t Target) positionUnder(active ActiveRule, now time.Time) position {
	if t.order == nil || active.Rule == releaseRule {
		return position{}
	}
	d := t.directionUnder(active)
	result := position{
		Direction: d,
		Follows:   slices.ContainsFunc(t.order.stages, func(stage int32) bool { return d.comesBefore(stage, t.stage) }),
		IsAwaited: slices.ContainsFunc(t.order.stages, func(stage int32) bool { return d.comesBefore(t.stage, stage) }),
	}
	for _, b := range t.order.blockers[d] {
		if !d.comesBefore(b.stage, t.stage) {
			continue
		}
		timeoutEnd := instant.Latest(b.since, active.Since).Add(active.Policy.StageTimeout)
		if b.isToCome || now.Before(timeoutEnd) {
			result.waitsFor = &b
			break
		}
		result.GaveUpOn = cmp.Or(result.GaveUpOn, &b)
	}
	return result
}

// describe says what is being waited for, like "Deployment shop/db, in stage 0, to be ready".
func (b blocker) describe(d direction) string {
	if d == waking {
		return fmt.Sprintf("%s, in stage %d, to be ready", b.name, b.stage)
	}
	return fmt.Sprintf("the pods of %s, in stage %d, to go", b.name, b.stage)
}

// GaveUpWarning is for a blocker that the later stages have stopped waiting for.
func GaveUpWarning(b blocker, d direction, timeout time.Duration) string {
	return fmt.Sprintf("the stages went on after waiting %s for %s", duration.Format(timeout), b.describe(d))
}

// warnOfTimedOutStage lasts for as long as a target that others waited for has not got there.
func warnOfTimedOutStage(p *rules.Policy, t Target) string {
	if t.order == nil || t.Workload == nil || t.Workload.StageStarted.IsZero() {
		return ""
	}
	b, d := t.asBlocker(p.Now)
	if d == staying || b.isToCome || p.Now.Before(b.since.Add(p.StageTimeout)) {
		return ""
	}
	return GaveUpWarning(b, d, p.StageTimeout)
}
