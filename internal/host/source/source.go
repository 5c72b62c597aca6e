// Package source stands in for Knative's sources under `upkeep run`: a
// heartbeat, and watches that give the same wake-ups as an ApiServerSource.
package source

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
)

const (
	heartbeat    = 10 * time.Minute
	reconnect    = 2 * time.Second
	awaitInstall = time.Minute
)

// Heartbeat asks for a sweep now and every ten minutes, until ctx ends.
func Heartbeat(ctx context.Context, wake func(chore.Scope)) {
	for ctx.Err() == nil {
		wake(chore.Scope{})
		sleep(ctx, heartbeat)
	}
}

// Watch reports each change to the watched objects, until ctx ends. Whenever it
// starts afresh it asks for a sweep, which covers the changes it did not see.
func Watch(ctx context.Context, c *kube.Client, w chore.Watch, wake func(chore.Scope)) {
	log := logging.FromContext(ctx).With("resource", w.Resource.Plural)
	for ctx.Err() == nil {
		switch err := follow(ctx, c, w, wake); {
		case ctx.Err() != nil:
		case apierrors.IsNotFound(err):
			log.Debug("not watching a kind that is not installed")
			sleep(ctx, awaitInstall)
		default:
			log.Warnw("the watch ended, and will be restarted", "error", err)
			sleep(ctx, reconnect)
		}
	}
}

func follow(ctx context.Context, c *kube.Client, w chore.Watch, wake func(chore.Scope)) error {
	objects := c.Metadata.Resource(w.Resource.GVR())
	head, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, head.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			o.LabelSelector = w.Selector
			return objects.Watch(ctx, o)
		},
	})
	if err != nil {
		return err
	}
	defer changes.Stop()
	wake(chore.Scope{})
	for change := range changes.ResultChan() {
		object, ok := change.Object.(metav1.Object)
		if !ok {
			return apierrors.FromObject(change.Object)
		}
		wake(chore.Scope{Kind: w.Resource.GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Gone: change.Type == watch.Deleted})
	}
	return errors.New("the connection closed")
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
