package install

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	// SettleTime allows for the Broker and the Triggers becoming ready after the source.
	SettleTime = time.Minute
	// longestStart is how long a source that is not ready counts as starting. After that it is broken,
	// and the heartbeat must do.
	longestStart = 10 * time.Minute
	// requestLimit keeps a slow API server from holding up a shutdown.
	requestLimit = 3 * time.Second
)

// Objects are those of an install on Knative. They implement host.Install.
type Objects struct {
	Kube *kube.Client
	Home string
}

// IsSettling reports whether events may be getting lost because the install is new, or its source is starting.
// An ApiServerSource says nothing of what happened before it began to watch.
func (o Objects) IsSettling(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	return slices.ContainsFunc([]kube.Ref{
		kube.APIServerSources.Ref(o.Home, Source),
		kube.PingSources.Ref(o.Home, Heartbeat),
	}, func(ref kube.Ref) bool {
		source, err := kube.Get[Object](ctx, o.Kube, ref)
		return err == nil && o.Kube.Now().Before(settledAt(source))
	})
}

// LacksHeartbeat reports whether the home has none, or none that this process may see.
func (o Objects) LacksHeartbeat(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	_, err := kube.Get[Object](ctx, o.Kube, kube.PingSources.Ref(o.Home, Heartbeat))
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
}

func settledAt(source *Object) time.Time {
	ready := Readiness(source)
	changed := instant.Latest(source.CreationTimestamp.Time, kube.LastWrite(source, ""))
	changed = instant.Latest(changed, ready.LastTransitionTime.Inner.Time)
	if ready.IsTrue() {
		return changed.Add(SettleTime)
	}
	return changed.Add(longestStart)
}
