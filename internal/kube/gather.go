package kube

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// fewQueries is the most queries that are cheaper one by one than as a single list.
	fewQueries = 8
	// longSelector is the longest selector that is sent to the server, which limits the size of a URL.
	longSelector = 2048
)

// ObjectPointer is a pointer to a Kubernetes object, which generic code can allocate.
type ObjectPointer[T any] interface {
	*T
	metav1.Object
}

// Gathered is the answer to many queries on one resource.
//
// It may hold objects that a query's selector does not match. Matching is left to whoever
// wrote the selector, so that a costly one takes nobody else's time.
type Gathered[U any] struct {
	byNamespace map[string][]named[U] // sorted by name
	errs        map[Query]error
}

type named[U any] struct {
	namespace, name string
	kept            U
}

// Err returns why a query could not be answered, if it could not.
func (g Gathered[U]) Err(q Query) error {
	return g.errs[q]
}

// Failure returns the first of the queries' errors for which matters is true.
func (g Gathered[U]) Failure(matters func(error) bool) error {
	for _, err := range g.errs {
		if matters(err) {
			return err
		}
	}
	return nil
}

// FailureIn returns the error of a query that covers the namespace, if one has failed.
func (g Gathered[U]) FailureIn(namespace string) error {
	for q, err := range g.errs {
		if q.Namespace == "" || q.Namespace == namespace {
			return err
		}
	}
	return nil
}

// Namespaces returns those in which something was found.
func (g Gathered[U]) Namespaces() []string {
	return slices.Collect(maps.Keys(g.byNamespace))
}

// All returns what was found, sorted by namespace and name.
func (g Gathered[U]) All() []U {
	var all []U
	for _, namespace := range slices.Sorted(maps.Keys(g.byNamespace)) {
		all = append(all, g.In(namespace, "")...)
	}
	return all
}

// In returns what was found in a namespace, sorted by name. With a name, it returns only that object.
func (g Gathered[U]) In(namespace, name string) []U {
	objects := g.byNamespace[namespace]
	if name != "" {
		i, found := slices.BinarySearchFunc(objects, name, func(o named[U], name string) int {
			return cmp.Compare(o.name, name)
		})
		if !found {
			return nil
		}
		objects = objects[i : i+1]
	}
	kept := make([]U, len(objects))
	for i, o := range objects {
		kept[i] = o.kept
	}
	return kept
}

// Forget lets the garbage collector have a namespace's objects. Nobody may ask for that namespace afterwards.
func (g Gathered[U]) Forget(namespace string) {
	clear(g.byNamespace[namespace])
}

// Gather answers many queries with a number of requests that grows with pages, not with queries.
func Gather[T any, P ObjectPointer[T], U any](
	ctx context.Context, c *Client, r Resource, queries []Query, keep func(*T) (U, bool),
) Gathered[U] {
	queries = sets.New(queries...).UnsortedList()
	wanted := placesOf(queries)
	list := func(q Query) answer[U] {
		if len(q.Selector) > longSelector {
			q.Selector = ""
		}
		objects, err := List(ctx, c, r, q, func(object *T) (named[U], bool) {
			o := named[U]{namespace: P(object).GetNamespace(), name: P(object).GetName()}
			if !wanted.include(o.namespace, o.name) {
				return o, false
			}
			var ok bool
			o.kept, ok = keep(object)
			return o, ok
		})
		return answer[U]{objects: objects, err: err}
	}

	if len(queries) > fewQueries {
		all := list(covering(queries))
		// A grant for some namespaces forbids the one wide list, but not the narrow ones.
		if !apierrors.IsForbidden(all.err) {
			return newGathered(queries, []answer[U]{all})
		}
	}
	return newGathered(queries, Map(c, queries, list))
}

// An answer is the result of one list.
type answer[U any] struct {
	objects []named[U]
	err     error
}

// newGathered takes an answer for each query, or one for them all.
func newGathered[U any](queries []Query, answers []answer[U]) Gathered[U] {
	g := Gathered[U]{byNamespace: map[string][]named[U]{}, errs: map[Query]error{}}
	for i, q := range queries {
		if err := answers[min(i, len(answers)-1)].err; err != nil {
			g.errs[q] = err
		}
	}
	for _, a := range answers {
		for _, o := range a.objects {
			g.byNamespace[o.namespace] = append(g.byNamespace[o.namespace], o)
		}
	}
	for namespace, objects := range g.byNamespace {
		slices.SortFunc(objects, func(a, b named[U]) int { return cmp.Compare(a.name, b.name) })
		// Two queries may have found the same object.
		g.byNamespace[namespace] = slices.CompactFunc(objects, func(a, b named[U]) bool { return a.name == b.name })
	}
	return g
}

// covering returns one query that selects all that these do.
func covering(queries []Query) Query {
	wide := queries[0]
	wide.Name = ""
	for _, q := range queries {
		if q.Namespace != wide.Namespace {
			wide.Namespace = ""
		}
		if q.Selector != wide.Selector {
			wide.Selector = ""
		}
		if q.Fields != wide.Fields {
			wide.Fields = ""
		}
	}
	return wide
}

// places are queries without their selectors.
type places struct{ sets.Set[place] }

// In a place, as in a Query, an empty field selects all.
type place struct{ namespace, name string }

func placesOf(queries []Query) places {
	p := places{sets.New[place]()}
	for _, q := range queries {
		p.Insert(place{q.Namespace, q.Name})
	}
	return p
}

// include reports whether any of the queries could select the object with that name.
func (p places) include(namespace, name string) bool {
	return p.HasAny(place{namespace, name}, place{namespace: namespace}, place{name: name}, place{})
}
