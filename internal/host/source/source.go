// Package source stands in for Knative's sources under `upkeep run`: a
// heartbeat, and watches that give the same wake-ups as an ApiServerSource.
package source

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	heartbeatPeriod = 10 * time.Minute
	// reconnectDelay is the wait before a watch that has ended is started again.
	reconnectDelay = 2 * time.Second
	// notInstalledDelay is the wait before looking again for a kind that the cluster does not have.
	notInstalledDelay = time.Minute
)

// Heartbeat asks for a sweep now and every ten minutes, until ctx ends.
func Heartbeat(ctx context.Context, wake func(reconcile.Change)) {
	sweep := func(context.Context) { wake(reconcile.Change{}) }
	wait.UntilWithContext(ctx, sweep, heartbeatPeriod)
}

// Watch reports each change to the watched objects, until ctx ends. Whenever it
// starts afresh it asks for a sweep, which covers the changes it did not see.
func Watch(ctx context.Context, c *kube.Client, w reconcile.Watch, wake func(reconcile.Change)) {
	log := logging.FromContext(ctx).With("resource", w.Resource.Plural)
	for ctx.Err() == nil {
		err := watchOnce(ctx, c, w, wake)
		if ctx.Err() != nil {
			return
		}
		if apierrors.IsNotFound(err) {
			log.Debug("not watching a kind that is not installed")
			sleep(ctx, notInstalledDelay)
			continue
		}
		log.Warnw("the watch ended, and will be restarted", "error", err)
		sleep(ctx, reconnectDelay)
	}
}

// watchOnce reports changes from now on, until the watch cannot be resumed. It returns why.
func watchOnce(ctx context.Context, c *kube.Client, w reconcile.Watch, wake func(reconcile.Change)) error {
	objects := c.Metadata.Resource(w.Resource.GVR())
	// The list is read only for its resource version, at which the watch starts.
	list, err := objects.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = w.Selector
			return objects.Watch(ctx, options)
		},
	})
	if err != nil {
		return err
	}
	defer changes.Stop()
	wake(reconcile.Change{})
	for change := range changes.ResultChan() {
		object, ok := change.Object.(metav1.Object)
		if !ok {
			return apierrors.FromObject(change.Object)
		}
		wake(reconcile.Change{
			Kind:      w.Resource.GroupKind(),
			Namespace: object.GetNamespace(),
			Name:      object.GetName(),
			Gone:      change.Type == watch.Deleted,
		})
	}
	return errors.New("the connection closed")
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
