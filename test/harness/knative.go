package harness

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	duckv1 "knative.dev/pkg/apis/duck/v1"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	apiServerSources = kube.Resource{Group: "sources.knative.dev", Version: "v1", Kind: "ApiServerSource", Plural: "apiserversources"}
	triggers         = kube.Resource{Group: "eventing.knative.dev", Version: "v1", Kind: "Trigger", Plural: "triggers"}
	brokers          = kube.Resource{Group: "eventing.knative.dev", Version: "v1", Kind: "Broker", Plural: "brokers"}
	knativeServices  = kube.Resource{Group: "serving.knative.dev", Version: "v1", Kind: "Service", Plural: "services"}
	coreServices     = kube.Resource{Version: "v1", Kind: "Service", Plural: "services"}
)

// knativeObject has the fields of all the Knative kinds that the double obeys.
type knativeObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		duckv1.SourceSpec
		Schedule, Timezone, Data string
		Mode, ServiceAccountName string
		NamespaceSelector        *metav1.LabelSelector
		Resources                []struct {
			APIVersion, Kind string
			Selector         *metav1.LabelSelector
		}
		Broker     string
		Filters    []filter
		Subscriber duckv1.Destination
		Template   corev1.PodTemplateSpec
	}
}

type filter struct {
	Exact, Prefix map[string]string
	Any           []filter
	Not           *filter
}

func (f filter) passes(e testbed.Event) bool {
	attribute := func(name string) string { return e.Headers[http.CanonicalHeaderKey("ce-"+name)] }
	for name, value := range f.Exact {
		return attribute(name) == value
	}
	for name, value := range f.Prefix {
		return strings.HasPrefix(attribute(name), value)
	}
	if f.Not != nil {
		return !f.Not.passes(e)
	}
	return slices.ContainsFunc(f.Any, func(f filter) bool { return f.passes(e) })
}

// Knative is a double of Knative's data plane. It obeys the PingSources,
// ApiServerSources, Brokers, Triggers and Services in the cluster, and starts a
// Service's process on its first event, as that Service's account.
type Knative struct {
	*Bed
	// Hook, if set before the first event, sees each request that a function makes.
	Hook   testbed.Hook
	binary string
	ctx    context.Context
	work   sync.WaitGroup

	mu        sync.Mutex
	running   map[string]*testbed.Upkeep
	inFlight  int
	delivered []string
}

// StartKnative starts the sources that exist now, and follows changes to PingSources.
func StartKnative(b *Bed, binary string) *Knative {
	b.Helper()
	ctx, stop := context.WithCancel(b.Ctx)
	k := &Knative{Bed: b, binary: binary, ctx: ctx, running: map[string]*testbed.Upkeep{}}
	b.Cleanup(func() {
		stop()
		k.work.Wait()
		k.ScaleToZero()
	})
	for _, source := range k.list(apiServerSources, "") {
		k.watch(source)
	}
	k.work.Go(k.ring)
	return k
}

func (k *Knative) list(r kube.Resource, namespace string) []*knativeObject {
	objects, err := kube.All[knativeObject](k.Ctx, k.Kube, r, kube.Query{Namespace: namespace})
	if err != nil {
		k.Error(err)
	}
	return objects
}

func (k *Knative) watch(source *knativeObject) {
	k.Equal("mode of "+source.Name, source.Spec.Mode, "Reference")
	namespace := source.Namespace
	if source.Spec.NamespaceSelector != nil {
		namespace = ""
	}
	for _, r := range source.Spec.Resources {
		kind := schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
		resource, _ := meta.UnsafeGuessKindToResource(kind) // as Knative does
		objects := metadata.NewForConfigOrDie(k.Account(source.Spec.ServiceAccountName)).Resource(resource).Namespace(namespace)
		var options metav1.ListOptions
		if r.Selector != nil {
			options.LabelSelector = metav1.FormatLabelSelector(r.Selector)
		}
		existing, err := objects.List(k.ctx, options)
		k.Must(err)
		options.ResourceVersion = existing.ResourceVersion
		changes, err := objects.Watch(k.ctx, options)
		k.Must(err)
		k.work.Go(func() {
			for change := range changes.ResultChan() {
				if o, ok := change.Object.(metav1.Object); ok {
					verb := map[watch.EventType]string{watch.Added: "add", watch.Modified: "update", watch.Deleted: "delete"}[change.Type]
					k.emit(source, testbed.Change(verb, r.APIVersion, chore.Scope{Kind: kind.GroupKind(), Namespace: o.GetNamespace(), Name: o.GetName()}))
				}
			}
		})
	}
}

func (k *Knative) ring() {
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	for last := time.Now(); k.ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		now := time.Now()
		for _, source := range k.list(kube.PingSources, "") {
			rings, err := parser.Parse("CRON_TZ=" + source.Spec.Timezone + " " + source.Spec.Schedule)
			if err != nil {
				k.Errorf("Knative would refuse PingSource %s: %v", source.Name, err)
				return
			}
			// The heartbeat is left to Beat, so that no test depends on the minute it runs in.
			if next := rings.Next(last); !next.IsZero() && !next.After(now) && source.Name != "upkeep-heartbeat" {
				k.emit(source, testbed.Ping(source.Spec.Data))
			}
		}
		last = now
	}
}

// Beat rings the heartbeat.
func (k *Knative) Beat() {
	k.emit(Get[knativeObject](k.In(Home), kube.PingSources, "upkeep-heartbeat"), testbed.Ping(""))
}

func (k *Knative) emit(source *knativeObject, e testbed.Event) {
	if overrides := source.Spec.CloudEventOverrides; overrides != nil {
		for name, value := range overrides.Extensions {
			e.Headers[http.CanonicalHeaderKey("ce-"+name)] = value
		}
	}
	broker := source.Spec.Sink.Ref
	namespace := cmp.Or(broker.Namespace, source.Namespace)
	if _, err := kube.Get[knativeObject](k.Ctx, k.Kube, brokers.Ref(namespace, broker.Name)); err != nil {
		return
	}
	for _, t := range k.list(triggers, namespace) {
		if t.Spec.Broker == broker.Name && !slices.ContainsFunc(t.Spec.Filters, func(f filter) bool { return !f.passes(e) }) {
			k.mu.Lock()
			k.inFlight++
			k.delivered = append(k.delivered, t.Spec.Subscriber.Ref.Name+" "+cmp.Or(e.Headers["Ce-Kind"], "ping"))
			k.mu.Unlock()
			k.work.Go(func() { k.deliver(t.Spec.Subscriber.Ref, e) })
		}
	}
}

func (k *Knative) deliver(to *duckv1.KReference, e testbed.Event) {
	u, err := k.process(to)
	if err == nil {
		// No reply at all is a process that the test killed, and the event is then lost.
		if status, sendErr := u.Send(k.ctx, e); sendErr == nil && status != http.StatusAccepted {
			err = fmt.Errorf("%s replied %d:\n%s", to.Name, status, u.Output())
		}
	}
	if err != nil {
		k.Error(err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.inFlight--
}

func (k *Knative) process(to *duckv1.KReference) (u *testbed.Upkeep, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.running[to.Name] != nil {
		return k.running[to.Name], nil
	}
	var pod corev1.PodSpec
	if home := k.In(Home); to.APIVersion == "v1" {
		pod = Get[appsv1.Deployment](home, kube.Deployments, to.Name).Spec.Template.Spec
		selector, podLabels := Get[corev1.Service](home, coreServices, to.Name).Spec.Selector, Get[appsv1.Deployment](home, kube.Deployments, to.Name).Spec.Template.Labels
		if !labels.SelectorFromSet(selector).Matches(labels.Set(podLabels)) {
			return nil, fmt.Errorf("the Service %s does not select its pods", to.Name)
		}
	} else {
		pod = Get[knativeObject](home, knativeServices, to.Name).Spec.Template.Spec
	}
	config := k.Account(pod.ServiceAccountName)
	if k.Hook != nil {
		proxy, err := testbed.NewProxy(config)
		if err != nil {
			return nil, err
		}
		proxy.SetHook(k.Hook)
		context.AfterFunc(k.ctx, proxy.Close)
		config = proxy.Config
	}
	k.running[to.Name], err = k.StartUpkeep(k.Ctx, k.binary, pod.Containers[0].Args[0], config, PodEnv(pod)...)
	return k.running[to.Name], err
}

// PodEnv returns a pod's variables, less the address, which a test must choose.
func PodEnv(pod corev1.PodSpec) (env []string) {
	for _, v := range pod.Containers[0].Env {
		if v.Name != "LISTEN_ADDRESS" {
			env = append(env, v.Name+"="+v.Value)
		}
	}
	return env
}

// ScaleToZero kills every process, with no warning.
func (k *Knative) ScaleToZero() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name, u := range k.running {
		if delete(k.running, name); u == nil {
			continue
		}
		u.Kill()
		if strings.Contains(u.Output(), "DATA RACE") || strings.Contains(u.Output(), "forbidden") {
			k.Errorf("%s logged:\n%s", name, u.Output())
		}
	}
}

// Rest waits for a second without events, and returns those since the last call as "service Kind".
// It fails the test if they never stop.
func (k *Knative) Rest() (delivered []string) {
	k.Helper()
	quietSince := time.Now()
	k.Eventually("events at rest", func() any {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.inFlight > 0 || len(k.delivered) > 0 {
			delivered, k.delivered, quietSince = append(delivered, k.delivered...), nil, time.Now()
		}
		return time.Since(quietSince) > time.Second
	}, true)
	slices.Sort(delivered)
	return delivered
}
