package main

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"upkeep.dev/upkeep/internal/kube"
)

// A change is a write that the API server has stored.
type change struct {
	seenAt time.Time
	labels map[string]string
}

// A changeWatcher collects a fixed number of changes. Upkeep and the baselines
// are all timed with one, so that the watch's own delay is the same for each.
type changeWatcher struct {
	watcher watch.Interface
	want    int
	result  chan []change
}

// watchChanges starts to collect the next n changes of one type.
func (b *bench) watchChanges(resource kube.Resource, eventType watch.EventType, n int) *changeWatcher {
	client := b.Kube.Metadata.Resource(resource.GVR())
	list, err := client.List(b.ctx, metav1.ListOptions{Limit: 1})
	b.must(err)
	// A busy API server drops watches, and a RetryWatcher resumes them.
	source := &cache.ListWatch{WatchFuncWithContext: client.Watch}
	watcher, err := watchtools.NewRetryWatcherWithContext(b.ctx, list.ResourceVersion, source)
	b.must(err)

	w := &changeWatcher{watcher: watcher, want: n, result: make(chan []change)}
	go w.collect(eventType)
	return w
}

func (w *changeWatcher) collect(eventType watch.EventType) {
	var changes []change
	generations := map[types.UID]int64{}
	for event := range w.watcher.ResultChan() {
		object, isObject := event.Object.(metav1.Object)
		if !isObject || event.Type != eventType {
			continue
		}
		// The write that hands a size back to the deploy tools is no resize, and leaves the generation alone.
		if eventType == watch.Modified && generations[object.GetUID()] == object.GetGeneration() {
			continue
		}
		generations[object.GetUID()] = object.GetGeneration()
		changes = append(changes, change{seenAt: time.Now(), labels: object.GetLabels()})
		if len(changes) == w.want {
			w.watcher.Stop()
			break
		}
	}
	w.result <- changes
}

// wait returns all the wanted changes, or as many as have come when the limit is up.
func (w *changeWatcher) wait(limit time.Duration) []change {
	timer := time.AfterFunc(limit, w.watcher.Stop)
	defer timer.Stop()
	return <-w.result
}

// timeToLastChange waits for all the wanted changes, and returns how long after start the last one came.
func (b *bench) timeToLastChange(w *changeWatcher, start time.Time) time.Duration {
	changes := w.wait(5 * time.Minute)
	if len(changes) < w.want {
		b.must(fmt.Errorf("saw %d of %d changes", len(changes), w.want))
	}
	return changes[w.want-1].seenAt.Sub(start)
}
