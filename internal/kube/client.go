// Package kube is how Upkeep talks to an API server: one connection for typed
// and untyped kinds alike, protobuf where the kind has it, and no cache. It
// knows nothing of Upkeep's own kinds.
//
// It builds on client-go's REST client rather than the generated clientset,
// which would link every API group into a process that starts for each chore.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// FieldManager signs every write. Users tell Argo CD to ignore it, so it never changes.
const FieldManager = "upkeep"

const (
	defaultConcurrency = 32
	defaultTimeout     = 8 * time.Second
)

// Options tune a Client.
type Options struct {
	Concurrency int           // requests in flight; the default is 32
	Timeout     time.Duration // for one request, from when it is sent; the default is 8s
	DryRun      bool          // log each write in place of making it
}

// Client reads and writes objects. It is safe for concurrent use.
type Client struct {
	Options
	// Metadata serves the watches of `upkeep run`.
	Metadata metadata.Interface

	rest       *rest.RESTClient
	seats      *requestSeats
	clock      *clock
	discovered *sync.Map // the resources that Discover has found
	// These are what sets apart the copies that NotUrgent, StartingBy, Watching and WithDrafts return.
	isNotUrgent bool
	startBy     time.Time
	changes     *Changes
	drafts      Drafts
}

// New returns a client for the server in config. It makes no request.
func New(config *rest.Config, options Options) (*Client, error) {
	options.Concurrency = cmp.Or(options.Concurrency, defaultConcurrency)
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	c := &Client{Options: options, seats: newRequestSeats(options.Concurrency), clock: &clock{}, discovered: &sync.Map{}}

	config = rest.CopyConfig(config)
	config.QPS = -1 // the server's 429 and Retry-After set the pace
	config.UserAgent = FieldManager
	config.DisableCompression = true
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.NegotiatedSerializer = serializer.NewCodecFactory(protobufKinds).WithoutConversion()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &dateReader{next: next, clock: c.clock}
	})

	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the connection to the API server: %w", err)
	}
	c.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	c.Metadata, err = metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// NotUrgent returns a client for requests that need not be on time. Together, they take turns as if they were one namespace.
func (c *Client) NotUrgent() *Client {
	patient := *c
	patient.isNotUrgent = true
	return &patient
}

// ErrTooLate means that a request was not sent, since its time had passed while it waited for a seat.
var ErrTooLate = errors.New("the request could not be sent in time")

// StartingBy returns a client that sends no request after that time, not even again after a 429.
func (c *Client) StartingBy(t time.Time) *Client {
	hurried := *c
	hurried.startBy = t
	return &hurried
}

// Now is the local time or, where that runs over 5 s ahead, the API server's.
func (c *Client) Now() time.Time {
	return c.clock.now()
}

// Get reads one object.
func Get[T any](ctx context.Context, c *Client, ref Ref) (*T, error) {
	object := new(T)
	if err := c.send(ctx, c.newRequest(http.MethodGet, ref), object); err != nil {
		return nil, err
	}
	return object, nil
}

// Create stores a new object, and refuses one with fields that the server does not know.
func (c *Client) Create(ctx context.Context, r Resource, object metav1.Object) error {
	return c.write(ctx, c.newCreateRequest(r, object), object, object)
}

// TryCreate asks the server whether Create would work, and stores nothing.
func (c *Client) TryCreate(ctx context.Context, r Resource, object metav1.Object) error {
	request := c.newCreateRequest(r, object)
	request.Param("dryRun", metav1.DryRunAll)
	return c.write(ctx, request, object, nil)
}

func (c *Client) newCreateRequest(r Resource, object metav1.Object) request {
	request := c.newRequest(http.MethodPost, r.Ref(object.GetNamespace(), ""))
	request.Param("fieldValidation", metav1.FieldValidationStrict)
	return request
}

// Update replaces an object or subresource, provided that its resourceVersion is still current.
func (c *Client) Update(ctx context.Context, ref Ref, object metav1.Object) error {
	return c.write(ctx, c.newRequest(http.MethodPut, ref), object, object)
}

// Patch applies a JSON merge patch, whose metadata.resourceVersion is its precondition.
// It reads the changed object into result, unless that is nil.
func (c *Client) Patch(ctx context.Context, ref Ref, patch, result any) error {
	request := c.newRequest(http.MethodPatch, ref)
	request.SetHeader("Content-Type", string(types.MergePatchType))
	return c.write(ctx, request, patch, result)
}

// Delete removes the object if it is still the one that was read. The
// propagation policy is explicit because the server's default orphans a Job's pods.
func (c *Client) Delete(ctx context.Context, ref Ref, read Version, how metav1.DeletionPropagation) error {
	options := &metav1.DeleteOptions{
		PropagationPolicy: &how,
		Preconditions:     &metav1.Preconditions{UID: &read.UID, ResourceVersion: &read.ResourceVersion},
	}
	return c.write(ctx, c.newRequest(http.MethodDelete, ref), options, nil)
}

var selfReviews = ClusterScoped("authentication.k8s.io", "v1", "SelfSubjectReview", "selfsubjectreviews")

// User returns the name by which the server knows us.
func (c *Client) User(ctx context.Context) (string, error) {
	review := &authenticationv1.SelfSubjectReview{}
	err := c.Create(ctx, selfReviews, review)
	return review.Status.UserInfo.Username, err
}

// IsServing reports whether the server takes our credentials and our writes. It tells an outage from one
// object's trouble, since an admission webhook can hang, or refuse with any status code that it likes.
// It asks "who am I?", which every user may do, which stores nothing, and which belongs to no namespace.
func (c *Client) IsServing(ctx context.Context) bool {
	request := c.newRequest(http.MethodPost, selfReviews.Ref("", ""))
	request.Body([]byte("{}"))
	return !IsUnavailable(c.StartingBy(time.Time{}).send(ctx, request, nil))
}
