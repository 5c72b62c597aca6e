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
	"upkeep.dev/upkeep/internal/kube"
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
