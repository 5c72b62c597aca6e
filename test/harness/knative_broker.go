package harness

import (
	"cmp"
	"net/http"
	"path"
	"strings"

	duckv1 "knative.dev/pkg/apis/duck/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// triggerFilter is an entry of a Trigger's spec.filters. The stand-in expects
// one of the fields to be set, and one attribute in Exact, Prefix or Suffix.
type triggerFilter struct {
	Exact  map[string]string
	Prefix map[string]string
	Suffix map[string]string
	All    []triggerFilter
	Any    []triggerFilter
	Not    *triggerFilter
	CESQL  string
}

func (f triggerFilter) matches(event testbed.Event) bool {
	for attribute, value := range f.Exact {
		return event.Headers[headerFor(attribute)] == value
	}
	for attribute, prefix := range f.Prefix {
		return strings.HasPrefix(event.Headers[headerFor(attribute)], prefix)
	}
	for attribute, suffix := range f.Suffix {
		return strings.HasSuffix(event.Headers[headerFor(attribute)], suffix)
	}
	if f.All != nil {
		return matchesAll(f.All, event)
	}
	if f.CESQL != "" {
		return matchesLike(f.CESQL, event)
	}
	if f.Not != nil {
		return !f.Not.matches(event)
	}
	for _, alternative := range f.Any {
		if alternative.matches(event) {
			return true
		}
	}
	return false
}

// matchesLike evaluates the one form of CloudEvents SQL that the Triggers use: attribute LIKE 'pattern'.
func matchesLike(expression string, event testbed.Event) bool {
	attribute, pattern, _ := strings.Cut(expression, " LIKE ")
	asGlob := strings.NewReplacer("'", "", "%", "*", "_", "?").Replace(pattern)
	matches, _ := path.Match(asGlob, event.Headers[headerFor(attribute)])
	return matches
}

func matchesAll(filters []triggerFilter, event testbed.Event) bool {
	for _, filter := range filters {
		if !filter.matches(event) {
			return false
		}
	}
	return true
}

// headerFor returns the HTTP header that carries a CloudEvent attribute.
func headerFor(attribute string) string {
	return http.CanonicalHeaderKey("ce-" + attribute)
}

// sendToBroker delivers a source's event to the subscriber of each Trigger that matches it.
// The event is lost if the source's Broker does not exist.
func (k *Knative) sendToBroker(source *knativeObject, event testbed.Event) {
	if overrides := source.Spec.CloudEventOverrides; overrides != nil {
		for attribute, value := range overrides.Extensions {
			event.Headers[headerFor(attribute)] = value
		}
	}
	broker := source.Spec.Sink.Ref
	namespace := cmp.Or(broker.Namespace, source.Namespace)
	if _, err := kube.Get[knativeObject](k.Ctx, k.Kube, kube.Brokers.Ref(namespace, broker.Name)); err != nil {
		return
	}
	for _, trigger := range k.list(kube.Triggers, namespace) {
		if trigger.Spec.Broker == broker.Name && matchesAll(trigger.Spec.Filters, event) {
			k.deliverInBackground(trigger.Spec.Subscriber.Ref, event)
		}
	}
}

// deliverInBackground starts a delivery, and records it for Rest.
func (k *Knative) deliverInBackground(service *duckv1.KReference, event testbed.Event) {
	kind := cmp.Or(event.Headers["Ce-Kind"], "ping")
	k.mu.Lock()
	k.inFlight++
	k.delivered = append(k.delivered, service.Name+" "+kind)
	k.mu.Unlock()

	k.goroutines.Go(func() {
		k.deliver(service, event)
		k.mu.Lock()
		defer k.mu.Unlock()
		k.inFlight--
	})
}

func (k *Knative) deliver(service *duckv1.KReference, event testbed.Event) {
	process, err := k.ensureRunning(service)
	if err != nil {
		k.Error(err)
		return
	}
	status, err := process.Send(k.runCtx, event)
	if err != nil {
		// A process that the test has killed gives no reply, and the event is then lost.
		return
	}
	if status != http.StatusAccepted {
		k.Errorf("%s replied %d:\n%s", service.Name, status, process.Output())
	}
}
