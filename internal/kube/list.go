package kube

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

const (
	pageSize = 500
	// policyPageSize is larger, since a pass keeps its policies anyway, and a further page of a custom kind is slow.
	policyPageSize = 2000
	listAttempts   = 3
)

// Query selects objects of one resource. An empty field selects all.
type Query struct{ Namespace, Name, Selector string }

// List reads the selected objects page by page, and returns what keep makes of
// each, so that only one page of whole objects is ever in memory.
func List[T, U any](ctx context.Context, c *Client, r Resource, q Query, keep func(*T) (U, bool)) ([]U, error) {
	var kept []U
	add := func(object *T) {
		if u, ok := keep(object); ok {
			kept = append(kept, u)
		}
	}
	if q.Namespace != "" && q.Name != "" && q.Selector == "" {
		if len(rest.IsValidPathSegmentName(q.Name)) > 0 {
			return nil, nil // no object can have that name
		}
		object, err := Get[T](ctx, c, r.Ref(q.Namespace, q.Name))
		switch {
		case err == nil:
			add(object)
		case apierrors.IsUnexpectedServerError(err) && apierrors.IsNotFound(err):
			c.resources.Clear() // not the object but its whole route is missing
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading %s: %w", r.Ref(q.Namespace, q.Name), err)
		}
		return kept, nil
	}
	for token, attempt := "", 1; ; {
		next, err := listPage(ctx, c, r, q, token, add)
		switch {
		case apierrors.IsResourceExpired(err) && attempt < listAttempts:
			// Going on from a newer snapshot could skip or repeat objects.
			kept, token, attempt = nil, "", attempt+1
		case err != nil:
			if apierrors.IsNotFound(err) {
				c.resources.Clear() // the kind has gone, or moved to another version
			}
			return nil, fmt.Errorf("listing %s: %w", r.Plural, err)
		case next == "":
			return kept, nil
		default:
			token = next
		}
	}
}

// All returns the selected objects whole.
func All[T any](ctx context.Context, c *Client, r Resource, q Query) ([]*T, error) {
	return List(ctx, c, r, q, Whole[T])
}

// Whole is the keep function that keeps all of every object.
func Whole[T any](object *T) (*T, bool) { return object, true }

func listPage[T any](ctx context.Context, c *Client, r Resource, q Query, token string, add func(*T)) (next string, err error) {
	limit := pageSize
	if r.Group == "upkeep.dev" {
		limit = policyPageSize
	}
	request := c.request(http.MethodGet, r.Ref(q.Namespace, "")).Param("limit", strconv.Itoa(limit))
	if token != "" {
		request.Param("continue", token)
	}
	if q.Selector != "" {
		request.Param("labelSelector", q.Selector)
	}
	if q.Name != "" {
		request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", q.Name).String())
	}
	if _, ok := builtIn(new(T)); ok {
		page, err := scheme.New(r.GVR().GroupVersion().WithKind(r.Kind + "List"))
		if err != nil {
			return "", err
		}
		if err := c.do(ctx, request, page); err != nil {
			return "", err
		}
		return page.(metav1.ListInterface).GetContinue(), meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			add(any(item).(*T))
			return nil
		})
	}
	var data []byte
	if err := c.do(ctx, request, &data); err != nil {
		return "", err
	}
	page, err := decodePage[T](data)
	if err != nil {
		return "", err
	}
	for _, item := range page.Items {
		add(item)
	}
	return page.Metadata.Continue, nil
}
