package app

import (
	"context"
	"sync"

	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/host/source"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/keyed"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	// eventsPerWatch is how many changes from one watch are handled at once.
	eventsPerWatch = 4
	// backlogPerWatch is how many more may wait. Beyond that, the watch itself waits.
	backlogPerWatch = 1024
)

// startSources starts what takes Knative's place under `upkeep run`: the heartbeat, the timers and the watches.
func (a *App) startSources(ctx context.Context, running *sync.WaitGroup) {
	wakeAll := func(scope reconcile.Scope) { a.Wake(ctx, event.WakeUp{Scope: scope}) }
	running.Go(func() { source.Heartbeat(ctx, wakeAll) })

	for function, timer := range a.timers {
		keep := func(due reconcile.Appointment) { a.Keep(ctx, function, due) }
		running.Go(func() { timer.Run(ctx, keep) })
	}
	for watch, watchers := range a.watchers {
		for _, function := range watchers {
			a.startWatch(ctx, running, watch, function)
		}
	}
}

// startWatch wakes one function for each change. The namespaces take turns, so that a flood from one holds up no other.
func (a *App) startWatch(ctx context.Context, running *sync.WaitGroup, watch reconcile.Watch, function string) {
	backlog := make(chan struct{}, backlogPerWatch)
	inProgress := keyed.NewFairLimiter[string](eventsPerWatch)
	onChange := func(scope reconcile.Scope) {
		backlog <- struct{}{}
		running.Go(func() {
			defer func() { <-backlog }()
			release, err := inProgress.Acquire(ctx, scope.Namespace)
			if err != nil {
				return // the process is shutting down
			}
			defer release()
			a.Wake(ctx, event.WakeUp{Scope: scope, Function: function})
		})
	}
	running.Go(func() { source.Watch(ctx, a.kube, watch, onChange) })
}

// CatchUp makes up for the events that Knative's sources lose while they start. It returns when they
// have settled, or the process is closed.
func (a *App) CatchUp(ctx context.Context) {
	objects := install.Objects{Kube: a.kube, Home: a.settings.Namespace}
	isAwayFromHome := a.settings.podNamespace != "" && a.settings.podNamespace != a.settings.Namespace
	if isAwayFromHome && objects.LacksHeartbeat(ctx) {
		return // it is the copy for one namespace, of docs/splitting.md
	}
	// A shutdown still has to set the alarms.
	a.Host.CatchUp(context.WithoutCancel(ctx), objects)
}
