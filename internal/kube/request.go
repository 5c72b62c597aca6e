package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"knative.dev/pkg/logging"
)

// protobufKinds are the kinds that travel as protobuf.
var protobufKinds = runtime.NewScheme()

func init() {
	groups := runtime.NewSchemeBuilder(
		appsv1.AddToScheme, autoscalingv2.AddToScheme, batchv1.AddToScheme, corev1.AddToScheme,
	)
	utilruntime.Must(groups.AddToScheme(protobufKinds))
	metav1.AddToGroupVersion(protobufKinds, metav1.Unversioned)
}

// A request is one that is being built, with the route by which it will wait for a seat.
type request struct {
	*rest.Request
	route route
}

func (c *Client) newRequest(verb string, ref Ref) request {
	r := c.rest.Verb(verb).
		AbsPath(ref.apiPath()).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").
		Resource(ref.Plural).
		SetHeader("Content-Type", runtime.ContentTypeJSON)
	if ref.Name != "" {
		r.Name(ref.Name)
	}
	if ref.subresource != "" {
		r.SubResource(ref.subresource)
	}
	if verb != http.MethodGet && verb != http.MethodDelete {
		r.Param("fieldManager", FieldManager)
	}
	return request{Request: r, route: route{namespace: ref.Namespace, kind: ref.GroupKind(), verb: verb}}
}

// getPath reads something that is no object, such as a page of discovery.
func (c *Client) getPath(ctx context.Context, path string, result any) error {
	return c.send(ctx, request{Request: c.rest.Get().AbsPath(path), route: route{path: path}}, result)
}

func (c *Client) write(ctx context.Context, r request, body, result any) error {
	if c.DryRun {
		logging.FromContext(ctx).Debugw("dry run: skipped a write", "path", r.URL().Path)
		return nil
	}
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	r.Body(data)
	err = c.send(ctx, r, result)
	timedOut := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
	if timedOut && c.IsServing(ctx) {
		return fmt.Errorf("the write got no answer in %s; an admission webhook may be hanging", c.Timeout)
	}
	return err
}

// send waits for a seat, sends the request, and reads the reply into result unless that is nil.
func (c *Client) send(ctx context.Context, r request, result any) error {
	release, err := c.takeSeat(ctx, r)
	if err != nil {
		return classify(err)
	}
	defer release()

	// The timeout starts only now, or a long wait would look like a server that does not answer.
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	if buffer, isRaw := result.(*bytes.Buffer); isRaw {
		return readRaw(ctx, r, buffer)
	}
	object, isProtobuf := asProtobufKind(result)
	if isProtobuf || result == nil {
		r.SetHeader("Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
	}
	if _, onlyMetadata := result.(*Metadata); onlyMetadata {
		r.SetHeader("Accept", acceptMetadata)
	}
	reply := r.Do(ctx)
	if err := reply.Error(); err != nil {
		return classify(err)
	}
	if result == nil {
		return nil
	}
	if isProtobuf {
		return reply.Into(object)
	}
	data, _ := reply.Raw() // its error is the one above
	return json.Unmarshal(data, result)
}

func (c *Client) takeSeat(ctx context.Context, r request) (release func(), _ error) {
	if c.startBy.IsZero() {
		return c.seats.acquire(ctx, r.route, c.isNotUrgent)
	}
	r.MaxRetries(0)
	waiting, cancel := context.WithDeadline(ctx, c.startBy)
	defer cancel()
	if time.Now().Before(c.startBy) {
		if release, err := c.seats.acquire(waiting, r.route, c.isNotUrgent); err == nil {
			return release, nil
		}
	}
	return nil, cmp.Or(ctx.Err(), ErrTooLate)
}

// readRaw puts the reply in place of what the buffer has.
func readRaw(ctx context.Context, r request, buffer *bytes.Buffer) error {
	body, err := r.Stream(ctx)
	if err != nil {
		return classify(err)
	}
	defer body.Close()
	buffer.Reset()
	if _, err := buffer.ReadFrom(body); err != nil {
		return classify(err)
	}
	return nil
}

// asProtobufKind reports whether value is an object that the server can send as protobuf.
func asProtobufKind(value any) (runtime.Object, bool) {
	object, isObject := value.(runtime.Object)
	if !isObject {
		return nil, false
	}
	switch value.(type) {
	case runtime.Unstructured, *metav1.APIResourceList, *metav1.APIGroup, *metav1.APIGroupList:
		// The scheme claims to know these too, but an extension's server may have them as JSON only.
		return nil, false
	}
	_, _, err := protobufKinds.ObjectKinds(object)
	return object, err == nil
}
