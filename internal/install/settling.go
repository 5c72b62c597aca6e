package install

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	// settleTime allows for the Broker and the Triggers becoming ready after the source.
	settleTime = time.Minute
	// longestStart is how long a source that is not ready counts as starting. After that it is broken,
	// and the heartbeat must do.
	longestStart = 10 * time.Minute
)

// IsSettling reports whether events may be getting lost because the install is new, or its source is starting.
// An ApiServerSource says nothing of what happened before it began to watch.
func IsSettling(ctx context.Context, c *kube.Client, home string) bool {
	return slices.ContainsFunc([]kube.Ref{
		kube.APIServerSources.Ref(home, Source),
		kube.PingSources.Ref(home, Heartbeat),
	}, func(ref kube.Ref) bool {
		source, err := kube.Get[Object](ctx, c, ref)
		return err == nil && c.Now().Before(settledAt(source))
	})
}

func settledAt(source *Object) time.Time {
	ready := Readiness(source)
	changed := instant.Latest(source.CreationTimestamp.Time, kube.LastWrite(source, ""))
	changed = instant.Latest(changed, ready.LastTransitionTime.Inner.Time)
	if ready.IsTrue() {
		return changed.Add(settleTime)
	}
	return changed.Add(longestStart)
}

// RetireSources deletes the sources of earlier releases. `kubectl apply` and `helm install` would leave them,
// each with its pod. The right to do so comes with the manifests that replace them.
func RetireSources(ctx context.Context, c *kube.Client, home string) error {
	sources := kube.APIServerSources
	for _, name := range RetiredSources {
		old, err := kube.Get[Object](ctx, c, sources.Ref(home, name))
		if apierrors.IsNotFound(err) {
			continue
		}
		if apierrors.IsForbidden(err) {
			return nil // the manifests are still those of the earlier release
		}
		if err != nil {
			return err
		}
		err = c.Delete(ctx, sources.Of(old), kube.VersionOf(old), metav1.DeletePropagationBackground)
		if kube.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
