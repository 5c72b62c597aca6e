package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	sigsyaml "sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// Parse splits YAML into objects, and skips empty documents.
func (b *Bed) Parse(text string) (objects []*unstructured.Unstructured) {
	b.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		b.Must(err)
		if object.Object != nil {
			objects = append(objects, object)
		}
	}
}

// Try applies YAML with the credentials in config, and returns the API server's first refusal.
// Objects of Upkeep's kinds are deleted when the test ends, so that they cannot affect a later test.
func (b *Bed) Try(config *rest.Config, text string, dryRun ...string) error {
	b.Helper()
	options := metav1.ApplyOptions{FieldManager: "test", Force: true, DryRun: dryRun}
	for _, object := range b.Parse(text) {
		client := b.clientFor(config, object)
		if _, err := client.Apply(b.Ctx, object.GetName(), object, options); err != nil {
			return err
		}
		isUpkeepKind := object.GroupVersionKind().Group == v1alpha1.GroupVersion.Group
		if isUpkeepKind {
			b.Cleanup(func() {
				_ = b.clientFor(b.Config, object).Delete(b.Ctx, object.GetName(), metav1.DeleteOptions{})
			})
		}
	}
	return nil
}

// Apply formats YAML and applies it as the administrator.
func (b *Bed) Apply(format string, args ...any) {
	b.Helper()
	b.Must(b.Try(b.Config, fmt.Sprintf(format, args...)))
}

// Patch applies a merge patch that is written in YAML.
func (b *Bed) Patch(ref kube.Ref, format string, args ...any) {
	b.Helper()
	patch, err := sigsyaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	b.Must(err)
	b.Must(b.Kube.Patch(b.Ctx, ref, json.RawMessage(patch), nil))
}

// clientFor returns a client for the object's kind and namespace.
// It puts a namespaced object that names no namespace into the test's.
func (b *Bed) clientFor(config *rest.Config, object *unstructured.Unstructured) dynamic.ResourceInterface {
	b.Helper()
	mapping := b.restMapping(object.GroupVersionKind())
	client := dynamic.NewForConfigOrDie(config).Resource(mapping.Resource)
	isClusterScoped := mapping.Scope.Name() == meta.RESTScopeNameRoot
	if isClusterScoped {
		return client
	}
	if object.GetNamespace() == "" {
		object.SetNamespace(b.NS)
	}
	return client.Namespace(object.GetNamespace())
}

// mapperCache holds one REST mapper for each API server, so that the tests share its discovery data.
var mapperCache sync.Map

// restMapping finds a kind's resource. It waits for the kind, since the test may only just have installed its CRD.
func (b *Bed) restMapping(kind schema.GroupVersionKind) *meta.RESTMapping {
	b.Helper()
	discoveryClient := memory.NewMemCacheClient(discovery.NewDiscoveryClientForConfigOrDie(b.Config))
	cached, _ := mapperCache.LoadOrStore(b.Config.Host, restmapper.NewDeferredDiscoveryRESTMapper(discoveryClient))
	mapper := cached.(*restmapper.DeferredDiscoveryRESTMapper)

	var mapping *meta.RESTMapping
	b.Eventually("finding "+kind.String(), func() any {
		var err error
		mapping, err = mapper.RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			mapper.Reset()
		}
		return err
	}, nil)
	return mapping
}
