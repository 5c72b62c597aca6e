package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
)

const (
	defaultPageSize = 500
	// listAttempts bounds how often a list starts again because its snapshot has expired.
	listAttempts = 3
)

// Query selects objects of one resource. An empty field selects all.
type Query struct {
	Namespace, Name, Selector string
	// Fields is a field selector. It only saves reading, and a query with a Name ignores it.
	Fields string
	// PageSize is 500 by default.
	PageSize int
	// Slim lets a list of a built-in kind leave out each object's spec and managed fields.
	Slim bool
}

// fieldSelector is the one that the server is sent.
func (q Query) fieldSelector() string {
	if q.Name != "" {
		return fields.OneTermEqualSelector("metadata.name", q.Name).String()
	}
	return q.Fields
}

// List reads the selected objects page by page, and returns what keep makes of
// each, so that only one page of whole objects is ever in memory.
func List[T, U any](ctx context.Context, c *Client, r Resource, q Query, keep func(*T) (U, bool)) (kept []U, err error) {
	visit := func(object *T) {
		if part, ok := keep(object); ok {
			kept = append(kept, part)
		}
	}
	if len(q.Name) > validation.DNS1123SubdomainMaxLength {
		return nil, nil // no object has that name, and the server may hang up on the URL
	}
	if len(c.drafts[r]) > 0 {
		err = listWithDrafts(ctx, c, r, q, visit)
		return kept, err
	}
	namesOneObject := q.Namespace != "" && q.Name != "" && q.Selector == "" && !r.ClusterScoped
	// Only a list has a version to watch from.
	if namesOneObject && !c.changes.isWatching() {
		object, err := Find[T](ctx, c, r.Ref(q.Namespace, q.Name))
		if object != nil {
			visit(object)
		}
		return kept, err
	}

	version, err := visitPages(ctx, c, r, q, visit)
	for attempt := 1; apierrors.IsResourceExpired(err) && attempt < listAttempts; attempt++ {
		kept = nil // going on from a newer snapshot could skip or repeat objects
		version, err = visitPages(ctx, c, r, q, visit)
	}
	if apierrors.IsNotFound(err) {
		c.discovered.Clear() // the kind has gone, or moved to another version
	}
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", r.Plural, err)
	}
	if c.changes.isWatching() {
		c.changes.watch(c, r, q, version)
	}
	return kept, nil
}

// All returns the selected objects whole.
func All[T any](ctx context.Context, c *Client, r Resource, q Query) ([]*T, error) {
	return List(ctx, c, r, q, Whole[T])
}

// Whole is the keep function that keeps all of every object.
func Whole[T any](object *T) (*T, bool) {
	return object, true
}

// Find is Get for an object that may not exist: it then returns nil, and no error.
func Find[T any](ctx context.Context, c *Client, ref Ref) (*T, error) {
	if len(rest.IsValidPathSegmentName(ref.Name)) > 0 {
		return nil, nil // no object can have that name
	}
	object, err := Get[T](ctx, c, ref)
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		c.discovered.Clear() // what is missing is not the object, but its whole kind
	}
	if IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}

func visitPages[T any](ctx context.Context, c *Client, r Resource, q Query, visit func(*T)) (version string, _ error) {
	accept, decode := runtime.ContentTypeJSON, decodeJSONPage[T]
	if _, isProtobuf := asProtobufKind(new(T)); isProtobuf {
		accept, decode = runtime.ContentTypeProtobuf, decodeProtobufPage[T]
	} else if _, onlyMetadata := any((*T)(nil)).(*Metadata); onlyMetadata {
		accept = acceptMetadataList
	}
	var reply bytes.Buffer // one for all pages, or the garbage collector would have as much to do as the decoder
	token := ""
	for {
		request := c.newListRequest(r, q, token)
		request.SetHeader("Accept", accept)
		if err := c.send(ctx, request, &reply); err != nil {
			return "", err
		}
		page, err := decode(reply.Bytes(), q, visit)
		if err != nil {
			return "", err
		}
		if token = page.Continue; token == "" {
			return page.ResourceVersion, nil
		}
	}
}

func (c *Client) newListRequest(r Resource, q Query, token string) request {
	request := c.newRequest(http.MethodGet, r.Ref(q.Namespace, ""))
	request.Param("limit", strconv.Itoa(cmp.Or(q.PageSize, defaultPageSize)))
	if token != "" {
		request.Param("continue", token)
	}
	if q.Selector != "" {
		request.Param("labelSelector", q.Selector)
	}
	if selector := q.fieldSelector(); selector != "" {
		request.Param("fieldSelector", selector)
	}
	return request
}

func decodeJSONPage[T any](reply []byte, _ Query, visit func(*T)) (*metav1.ListMeta, error) {
	var page struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []*T            `json:"items"`
	}
	if err := json.Unmarshal(reply, &page); err != nil {
		return nil, err
	}
	for _, item := range page.Items {
		visit(item)
	}
	return &page.Metadata, nil
}
