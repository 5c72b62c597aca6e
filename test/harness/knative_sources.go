package harness

import (
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/testbed"
)

// watchedResource is an entry of an ApiServerSource's spec.resources.
type watchedResource struct {
	APIVersion string
	Kind       string
	Selector   *metav1.LabelSelector
}

// eventVerbs gives the last word of an ApiServerSource's event type for each kind of change.
var eventVerbs = map[watch.EventType]string{
	watch.Added:    "add",
	watch.Modified: "update",
	watch.Deleted:  "delete",
}

func (k *Knative) startAPIServerSource(source *knativeObject) {
	k.Equal("mode of "+source.Name, source.Spec.Mode, "Reference")
	for _, watched := range source.Spec.Resources {
		kind := schema.FromAPIVersionAndKind(watched.APIVersion, watched.Kind)
		watcher := k.watchFromNow(source, kind, watched.Selector)
		k.goroutines.Go(func() {
			for change := range watcher.ResultChan() {
				object, isObject := change.Object.(metav1.Object)
				if !isObject {
					continue
				}
				scope := reconcile.Change{Kind: kind.GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
				k.sendToBroker(source, testbed.Change(eventVerbs[change.Type], watched.APIVersion, scope))
			}
		})
	}
}

// watchFromNow watches a kind under the source's account, and leaves out the objects that exist already.
func (k *Knative) watchFromNow(
	source *knativeObject, kind schema.GroupVersionKind, selector *metav1.LabelSelector,
) watch.Interface {
	namespace := source.Namespace
	if source.Spec.NamespaceSelector != nil {
		namespace = metav1.NamespaceAll
	}
	// Knative also guesses the resource from the kind, instead of using discovery.
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	account := k.Account(source.Spec.ServiceAccountName)
	client := metadata.NewForConfigOrDie(account).Resource(resource).Namespace(namespace)

	var options metav1.ListOptions
	if selector != nil {
		options.LabelSelector = metav1.FormatLabelSelector(selector)
	}
	existing, err := client.List(k.runCtx, options)
	k.Must(err)
	options.ResourceVersion = existing.ResourceVersion
	watcher, err := client.Watch(k.runCtx, options)
	k.Must(err)
	return watcher
}

// runPingSources sends each PingSource's pings as they fall due, until the test ends.
func (k *Knative) runPingSources() {
	const fields = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor
	parser := cron.NewParser(fields)
	lastCheck := time.Now()
	for k.runCtx.Err() == nil {
		now := time.Now()
		for _, source := range k.list(kube.PingSources, metav1.NamespaceAll) {
			schedule, err := parser.Parse("CRON_TZ=" + source.Spec.Timezone + " " + source.Spec.Schedule)
			if err != nil {
				k.Errorf("Knative would refuse PingSource %s: %v", source.Name, err)
				return
			}
			k.markReady(kube.PingSources, source)
			// Only Beat sends the heartbeat, so that no test depends on the minute in which it runs.
			if source.Name == install.Heartbeat {
				continue
			}
			next := schedule.Next(lastCheck)
			isDue := !next.IsZero() && !next.After(now)
			ping := testbed.Ping(source.Spec.Data).FromPingSource(source.Namespace, source.Name)
			switch sink := source.Spec.Sink.Ref; {
			case isDue && sink.Kind == kube.Brokers.Kind:
				k.sendToBroker(source, ping)
			case isDue:
				k.deliverInBackground(sink, ping)
			}
		}
		lastCheck = now
		time.Sleep(200 * time.Millisecond)
	}
}

// Beat sends one ping from the heartbeat PingSource.
func (k *Knative) Beat() {
	heartbeat := Get[knativeObject](k.In(k.Home), kube.PingSources, install.Heartbeat)
	k.sendToBroker(heartbeat, testbed.Heartbeat())
}
