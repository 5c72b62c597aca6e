package target

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

const testStageTimeout = time.Minute

// A staged is a target in a made-up namespace, with what really happens to its pods.
type staged struct {
	Target
	// takes is how long its pods need to come or go. That may be far longer than the timeout.
	takes time.Duration
	// resized is when it last went to sleep or woke.
	resized time.Time
}

func randomEnvironment(t *testing.T, r *rand.Rand) []*staged {
	p := policyOf(t, "p", `stageTimeout: 1m,
  rules: [{name: night, schedule: "0 20 * * *", replicas: 0}, {name: day, schedule: "0 8 * * *", restore: true}]`)
	var all []*staged
	for i := range 2 + r.IntN(6) {
		target := []Target{
			{Workload: deployment(2)},
			{Workload: deployment(2), HPA: hpa(1, 5)},
			{Workload: customResource(2)},
			{Workload: cronJob(false)},
			{Workload: objectOf(kinds.PostgresClusters.Measure, sizing.Exactly(1))},
		}[r.IntN(5)]
		target.Workload.Ref = kube.Deployments.Ref("dev", fmt.Sprint(i))
		target.Policies = []*rules.Policy{p}
		target.stage = r.Int32N(4)
		takes := []time.Duration{0, 10 * time.Second, 50 * time.Second, time.Hour}[r.IntN(4)]
		all = append(all, &staged{Target: target, takes: takes})
	}
	return all
}

func (s *staged) isDown() bool {
	return s.Workload.Measure.IsAsleep(s.Workload.Size)
}

// runPods sets the status that a controller would.
func (s *staged) runPods(now time.Time) {
	o := *s.Workload
	hasArrived := now.Sub(s.resized) >= s.takes
	o.IsReady = hasArrived && !s.isDown()
	o.HasPods = !hasArrived || !s.isDown()
	s.Workload = &o
}

// checkTurn returns an error if the target has been resized while an earlier stage should have held it up.
func checkTurn(s *staged, before []staged, d direction, now time.Time) error {
	for _, other := range before {
		if !d.comesBefore(other.stage, s.stage) {
			continue
		}
		hasBegun := other.isDown() == (d == goingToZero)
		if waited := now.Sub(other.resized); !hasBegun || waited < min(other.takes, testStageTimeout) {
			return fmt.Errorf("%s, in stage %d, did not wait for %s, in stage %d", s.Ref(), s.stage, other.Ref(), other.stage)
		}
	}
	return nil
}

func TestNoStageStartsEarlyOrWaitsForEver(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 3))
		all := randomEnvironment(t, r)
		for slot, d := range []direction{goingToZero, waking} {
			// The first pass may be very late, and any pass may be cut short or miss a target.
			start := at("12-21 20:00").Add(time.Duration(slot)*12*time.Hour + time.Duration(r.IntN(3))*time.Hour)
			for now := start; now.Sub(start) < 8*testStageTimeout; now = now.Add(3 * time.Second) {
				var before []staged
				var targets []Target
				for _, s := range all {
					s.runPods(now)
					s.Policies = []*rules.Policy{s.Policies[0].At(now)}
					before, targets = append(before, *s), append(targets, s.Target)
				}
				order := newStageOrder(targets, nil, now)
				for _, s := range all {
					wasDown := s.isDown()
					s.order = order
					runPass(&s.Target, now, r.IntN(4))
					if s.isDown() == wasDown {
						continue
					}
					s.resized = now
					if err := checkTurn(s, before, d, now); err != nil {
						t.Fatalf("seed %d, %v: %v", seed, now, err)
					}
				}
			}
			for _, s := range all {
				if s.isDown() != (d == goingToZero) {
					t.Fatalf("seed %d: %s, in stage %d, is still waiting", seed, s.Ref(), s.stage)
				}
			}
		}
	}
}
