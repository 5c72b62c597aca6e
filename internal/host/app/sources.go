package app

import (
	"context"
	"sync"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/host/source"
)

// eventsPerWatch is how many changes from one watch are handled at once.
const eventsPerWatch = 4

// startSources starts what takes Knative's place under `upkeep run`: the heartbeat, the timers and the watches.
func (a *App) startSources(ctx context.Context, running *sync.WaitGroup) {
	wakeAll := func(scope chore.Scope) { a.wakeFromSource(ctx, event.WakeUp{Scope: scope}) }
	running.Go(func() { source.Heartbeat(ctx, wakeAll) })

	for function, timer := range a.timers {
		sweep := func() { a.wakeFromSource(ctx, event.WakeUp{Function: function}) }
		running.Go(func() { timer.Run(ctx, sweep) })
	}
	for watch, watchers := range a.watchers {
		for _, function := range watchers {
			a.startWatch(ctx, running, watch, function)
		}
	}
}

// startWatch wakes one function for each change. The watch waits while too many changes are being handled.
func (a *App) startWatch(ctx context.Context, running *sync.WaitGroup, watch chore.Watch, function string) {
	inProgress := make(chan struct{}, eventsPerWatch)
	onChange := func(scope chore.Scope) {
		inProgress <- struct{}{}
		running.Go(func() {
			a.wakeFromSource(ctx, event.WakeUp{Scope: scope, Function: function})
			<-inProgress
		})
	}
	running.Go(func() { source.Watch(ctx, a.kube, watch, onChange) })
}

// wakeFromSource drops the error, because a pass that failed has logged it and has set its timer to try again.
func (a *App) wakeFromSource(ctx context.Context, wakeUp event.WakeUp) {
	_ = a.Wake(ctx, wakeUp)
}
