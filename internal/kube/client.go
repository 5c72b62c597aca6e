// Package kube is how Upkeep talks to an API server: one connection for typed
// and untyped kinds alike, protobuf where the kind has it, and no cache.
//
// It builds on client-go's REST client rather than the generated clientset,
// which would link every API group into a process that starts for each chore.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"knative.dev/pkg/logging"
)

// FieldManager signs every write. Users tell Argo CD to ignore it, so it never changes.
const FieldManager = "upkeep"

// scheme holds the kinds that travel as protobuf.
var scheme = runtime.NewScheme()

func init() {
	kinds := runtime.NewSchemeBuilder(appsv1.AddToScheme, autoscalingv2.AddToScheme, batchv1.AddToScheme, corev1.AddToScheme)
	utilruntime.Must(kinds.AddToScheme(scheme))
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
}

// Options tune a Client.
type Options struct {
	Concurrency int           // requests in flight; the default is 32
	Timeout     time.Duration // for one request, with its retries; the default is 8s
	DryRun      bool          // log each write in place of making it
}

// Client reads and writes objects. It is safe for concurrent use.
type Client struct {
	Options
	// Metadata serves the watches of `upkeep run`.
	Metadata metadata.Interface

	rest      *rest.RESTClient
	clock     clock
	resources sync.Map // what discovery has found
}

// New returns a client for the server in config. It makes no request.
func New(config *rest.Config, o Options) (*Client, error) {
	if o.Concurrency == 0 {
		o.Concurrency = 32
	}
	if o.Timeout == 0 {
		o.Timeout = 8 * time.Second
	}
	c := &Client{Options: o}
	config = rest.CopyConfig(config)
	config.QPS = -1 // the server's 429 and Retry-After set the pace
	config.UserAgent = FieldManager
	config.DisableCompression = true
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &transport{next, make(chan struct{}, o.Concurrency), &c.clock}
	})
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the connection to the API server: %w", err)
	}
	if c.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	c.Metadata, err = metadata.NewForConfigAndClient(config, httpClient)
	return c, err
}

// Now is the local time or, where that runs over 5 s ahead, the API server's.
func (c *Client) Now() time.Time { return c.clock.now() }

// Get reads one object.
func Get[T any](ctx context.Context, c *Client, ref Ref) (*T, error) {
	object := new(T)
	if err := c.do(ctx, c.request(http.MethodGet, ref), object); err != nil {
		return nil, err
	}
	return object, nil
}

// Create stores a new object, and refuses one with fields that the server does not know.
func (c *Client) Create(ctx context.Context, r Resource, object metav1.Object) error {
	return c.write(ctx, c.request(http.MethodPost, r.Ref(object.GetNamespace(), "")).Param("fieldValidation", "Strict"), object, object)
}

// TryCreate asks the server whether Create would work, and stores nothing.
func (c *Client) TryCreate(ctx context.Context, r Resource, object metav1.Object) error {
	return c.write(ctx, c.request(http.MethodPost, r.Ref(object.GetNamespace(), "")).Param("fieldValidation", "Strict").Param("dryRun", metav1.DryRunAll), object, nil)
}

// Update replaces an object or subresource, provided that its resourceVersion is still current.
func (c *Client) Update(ctx context.Context, ref Ref, object metav1.Object) error {
	return c.write(ctx, c.request(http.MethodPut, ref), object, object)
}

// Patch applies a JSON merge patch, whose metadata.resourceVersion is its precondition, and reads the result.
func (c *Client) Patch(ctx context.Context, ref Ref, patch, result any) error {
	return c.write(ctx, c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(types.MergePatchType)), patch, result)
}

// Delete removes the object if it is still the one that was read. The
// propagation policy is explicit because the server's default orphans a Job's pods.
func (c *Client) Delete(ctx context.Context, ref Ref, read Version, how metav1.DeletionPropagation) error {
	return c.write(ctx, c.request(http.MethodDelete, ref), &metav1.DeleteOptions{
		PropagationPolicy: &how,
		Preconditions:     &metav1.Preconditions{UID: &read.UID, ResourceVersion: &read.ResourceVersion},
	}, nil)
}

func (c *Client) request(verb string, ref Ref) *rest.Request {
	r := c.rest.Verb(verb).AbsPath(ref.apiPath()).SetHeader("Content-Type", runtime.ContentTypeJSON).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Plural)
	if ref.Name != "" {
		r = r.Name(ref.Name)
	}
	if ref.subresource != "" {
		r = r.SubResource(ref.subresource)
	}
	if verb != http.MethodGet && verb != http.MethodDelete {
		r = r.Param("fieldManager", FieldManager)
	}
	return r
}

func (c *Client) write(ctx context.Context, r *rest.Request, body, result any) error {
	if c.DryRun {
		logging.FromContext(ctx).Debugw("dry run: skipped a write", "path", r.URL().Path)
		return nil
	}
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	err = c.do(ctx, r.Body(data), result)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && c.do(ctx, c.rest.Get().AbsPath("/version"), new([]byte)) == nil {
		// The server is there, so this is the object's own fault, to be backed off from.
		return fmt.Errorf("the write got no answer in %s; an admission webhook may be hanging", c.Timeout)
	}
	return err
}

// do sends the request and replaces result, unless it is nil, with the reply.
func (c *Client) do(ctx context.Context, r *rest.Request, result any) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	object, typed := builtIn(result)
	if typed || result == nil {
		r.SetHeader("Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
	}
	reply := r.Do(ctx)
	if err := reply.Error(); err != nil || result == nil {
		return classify(err)
	}
	if typed {
		return reply.Into(object)
	}
	data, _ := reply.Raw()
	if raw, ok := result.(*[]byte); ok {
		*raw = data
		return nil
	}
	return decode(data, result)
}

func builtIn(value any) (runtime.Object, bool) {
	object, ok := value.(runtime.Object)
	if _, untyped := value.(runtime.Unstructured); !ok || untyped {
		return nil, false
	}
	kinds, _, err := scheme.ObjectKinds(object)
	return object, err == nil && kinds[0].Kind != "APIResourceList" && kinds[0].Kind != "APIGroup"
}
