package app

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/host/source"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/reconcile"
)

// changesPerWatch is how many changes from one watch are routed at once. Beyond that, the watch itself waits.
const changesPerWatch = 4

// startSources starts what takes Knative's place under `upkeep run`: the heartbeat and the watches.
func (a *App) startSources(ctx context.Context, running *sync.WaitGroup) {
	running.Go(func() { source.Heartbeat(ctx, func(reconcile.Change) { a.Wake(ctx, event.WakeUp{}) }) })
	for watch, watchers := range a.watchers {
		for _, function := range watchers {
			running.Go(func() { a.watch(ctx, watch, function) })
		}
	}
}

// watch wakes one function for each change, until ctx ends.
func (a *App) watch(ctx context.Context, watch reconcile.Watch, function string) {
	var routing errgroup.Group
	routing.SetLimit(changesPerWatch)
	source.Watch(ctx, a.kube, watch, func(c reconcile.Change) {
		routing.Go(func() error {
			a.Wake(ctx, event.WakeUp{Change: c, Function: function})
			return nil
		})
	})
	_ = routing.Wait()
}

// CatchUp makes up for the events that Knative's sources lose while they start. It returns when they
// have settled, or the process is closed.
func (a *App) CatchUp(ctx context.Context) {
	objects := install.Objects{Kube: a.kube, Home: a.settings.Namespace}
	isAwayFromHome := a.settings.podNamespace != "" && a.settings.podNamespace != a.settings.Namespace
	if isAwayFromHome && objects.LacksHeartbeat(ctx) {
		return // it is the copy for one namespace, of examples/events/own-process.yaml
	}
	// A shutdown still has to set the alarms.
	a.Host.CatchUp(context.WithoutCancel(ctx), objects)
}
