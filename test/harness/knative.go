package harness

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

var coreServices = kube.Resource{Version: "v1", Kind: "Service", Plural: "services"}

// knativeObject has the fields that the stand-in reads, from all of Knative's kinds.
type knativeObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// Every source has these fields.
		duckv1.SourceSpec

		// A PingSource has these.
		Schedule string
		Timezone string
		Data     string

		// An ApiServerSource has these.
		Mode               string
		ServiceAccountName string
		NamespaceSelector  *metav1.LabelSelector
		Resources          []watchedResource

		// A Trigger has these.
		Broker     string
		Filters    []triggerFilter
		Subscriber duckv1.Destination

		// A Service has this.
		Template corev1.PodTemplateSpec
	}
	Status duckv1.Status
}

// Knative stands in for Knative's data plane. It follows the PingSources,
// ApiServerSources, Brokers, Triggers and Services in the cluster. It starts a
// Service's process on its first event, under that Service's account.
type Knative struct {
	*Bed
	// Hook, if set before the first event, sees each request that a function makes.
	Hook testbed.Hook

	binary string
	// runCtx is cancelled when the test ends, which stops the goroutines.
	runCtx     context.Context
	goroutines sync.WaitGroup

	mu        sync.Mutex
	processes map[string]*testbed.Upkeep // The key is the Service's name.
	inFlight  int
	delivered []string
}

// StartKnative starts the ApiServerSources that exist now. PingSources may also be added or changed later.
func StartKnative(b *Bed, binary string) *Knative {
	b.Helper()
	ctx, cancel := context.WithCancel(b.Ctx)
	k := &Knative{Bed: b, binary: binary, runCtx: ctx, processes: map[string]*testbed.Upkeep{}}
	b.Cleanup(func() {
		cancel()
		k.goroutines.Wait()
		k.ScaleToZero()
	})
	for _, resource := range []kube.Resource{kube.Brokers, kube.Triggers, kube.KnativeServices, kube.PingSources} {
		for _, object := range k.list(resource, metav1.NamespaceAll) {
			k.markReady(resource, object)
		}
	}
	for _, source := range k.list(kube.APIServerSources, metav1.NamespaceAll) {
		k.markReady(kube.APIServerSources, source)
		k.startAPIServerSource(source)
	}
	k.goroutines.Go(k.runPingSources)
	return k
}

func (k *Knative) list(resource kube.Resource, namespace string) []*knativeObject {
	objects, err := kube.All[knativeObject](k.Ctx, k.Kube, resource, kube.Query{Namespace: namespace})
	if err != nil {
		k.Error(err)
	}
	return objects
}

// markReady writes the status that Knative's controllers would, unless the object has it.
func (k *Knative) markReady(resource kube.Resource, object *knativeObject) {
	if object.Status.ObservedGeneration == object.Generation {
		return
	}
	var patch struct {
		Status duckv1.Status `json:"status"`
	}
	patch.Status.ObservedGeneration = object.Generation
	apis.NewLivingConditionSet().Manage(&patch.Status).MarkTrue(apis.ConditionReady)
	if err := k.Kube.Patch(k.Ctx, resource.Of(object).Sub("status"), patch, nil); kube.IgnoreNotFound(err) != nil {
		k.Error(err)
	}
}

// Rest waits until a second has passed without events, and fails the test if they never stop.
// It returns the events that were delivered since the last call, as "service Kind" and sorted.
func (k *Knative) Rest() (delivered []string) {
	k.Helper()
	quietSince := time.Now()
	k.Eventually("events at rest", func() any {
		k.mu.Lock()
		defer k.mu.Unlock()
		busy := k.inFlight > 0 || len(k.delivered) > 0
		if busy {
			delivered = append(delivered, k.delivered...)
			k.delivered = nil
			quietSince = time.Now()
		}
		return time.Since(quietSince) > time.Second
	}, true)
	slices.Sort(delivered)
	return delivered
}
