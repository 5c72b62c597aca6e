package resize

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// readyPoll is how often `wake` looks whether a stage is ready.
const readyPoll = time.Second

// ByNamespace groups workloads, in the order of their namespaces.
func ByNamespace(workloads []*Workload) [][]*Workload {
	return groupBy(workloads, func(w *Workload) string { return w.Ref().Namespace })
}

// ByStage groups workloads, with the stage that wakes first in front.
func ByStage(workloads []*Workload) [][]*Workload {
	return groupBy(workloads, (*Workload).Stage)
}

func groupBy[K cmp.Ordered](workloads []*Workload, keyOf func(*Workload) K) [][]*Workload {
	byKey := map[K][]*Workload{}
	for _, w := range workloads {
		byKey[keyOf(w)] = append(byKey[keyOf(w)], w)
	}
	var groups [][]*Workload
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[key])
	}
	return groups
}

// AwaitReady returns when a stage's workloads are ready, or the time is up. It then returns those that are not.
func AwaitReady(ctx context.Context, c *kube.Client, stage []*Workload, timeout time.Duration) (notReady []*Workload) {
	notReady = slices.Clone(stage)
	_ = wait.PollUntilContextTimeout(ctx, readyPoll, timeout, true, func(ctx context.Context) (bool, error) {
		notReady = slices.DeleteFunc(notReady, func(w *Workload) bool {
			current, err := scale.Reread(ctx, c, w.Target)
			return errors.Is(err, scale.ErrDeleted) || err == nil && current.IsUp()
		})
		return len(notReady) == 0, nil
	})
	return notReady
}

// Patience is how long to wait for Upkeep to go on to the next stage, which it does by itself after the policy's stageTimeout.
func Patience(ctx context.Context, c *cluster.Cluster) time.Duration {
	policies, err := visiblePolicies(ctx, c.Quiet())
	policies.SomeAreHidden = policies.SomeAreHidden || err != nil
	return policies.longestStageTimeout() + time.Minute
}

func (p Policies) longestStageTimeout() time.Duration {
	if p.SomeAreHidden {
		return rules.LongestStageTimeout
	}
	var longest time.Duration
	for _, stored := range p.Visible {
		timeout, _ := duration.Field("stageTimeout", stored.Object.Spec.StageTimeout, rules.DefaultStageTimeout)
		longest = max(longest, min(timeout, rules.LongestStageTimeout))
	}
	return longest
}
