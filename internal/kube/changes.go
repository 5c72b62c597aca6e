package kube

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Changes says where some lists have gone out of date.
type Changes struct {
	ctx  context.Context // of the watches
	stop context.CancelFunc

	mu         sync.Mutex
	namespaces sets.Set[string]
}

// Watching returns a client that follows each of its lists with a watch, until Stop is called or ctx ends.
func (c *Client) Watching(ctx context.Context) (*Client, *Changes) {
	watching := *c
	watching.changes = &Changes{namespaces: sets.New[string]()}
	watching.changes.ctx, watching.changes.stop = context.WithCancel(ctx)
	return &watching, watching.changes
}

// Stop returns the namespaces in which something that was listed may have changed. "" among them means anywhere.
// A watch hears of a change some milliseconds late, so writes still need their preconditions.
func (ch *Changes) Stop() []string {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	defer ch.stop()
	if ch.ctx.Err() != nil {
		return []string{""}
	}
	return sets.List(ch.namespaces)
}

func (ch *Changes) isWatching() bool {
	return ch != nil && ch.ctx.Err() == nil
}

// watch follows a list from its version on. One that fails, or ends, may have missed anything.
func (ch *Changes) watch(c *Client, r Resource, q Query, version string) {
	listed := r.Ref(q.Namespace, "").Namespace
	options := metav1.ListOptions{ResourceVersion: version, LabelSelector: q.Selector, FieldSelector: q.fieldSelector()}
	watcher, err := c.Metadata.Resource(r.GVR()).Namespace(listed).Watch(ch.ctx, options)
	if err != nil {
		ch.note(listed)
		return
	}
	go func() {
		defer watcher.Stop()
		defer ch.note(listed)
		for change := range watcher.ResultChan() {
			object, isObject := change.Object.(*metav1.PartialObjectMetadata)
			if !isObject {
				return // it is an error, as for a version that is too old
			}
			if r == Namespaces {
				object.Namespace = object.Name
			}
			ch.note(object.Namespace)
		}
	}()
}

func (ch *Changes) note(namespace string) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	ch.namespaces.Insert(namespace)
}
