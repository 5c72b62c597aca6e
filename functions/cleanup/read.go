package cleanup

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A reader reads the objects of one kind, and no more of them than the entries need.
type reader struct {
	env     reconcile.Env
	kind    *kind
	queries []kube.Query
	entries []*Entry
	// withLabels keeps the objects' labels, which take much memory.
	withLabels bool
	// withUnfinished keeps the objects that have not finished, or never do.
	withUnfinished bool
}

// A reading is the objects of one kind.
type reading struct {
	kind    *kind
	objects kube.Gathered[*Object]
	// err is one that goes for all namespaces.
	err error
}

// readKind reads what the reader's entries, which are all of one kind, need.
func readKind(ctx context.Context, r reader) reading {
	var err error
	r.kind, err = servedKind(ctx, r.env.Kube, r.entries[0].Kind)
	if err != nil {
		return reading{kind: r.kind, err: err}
	}
	for _, e := range r.entries {
		r.withUnfinished = r.withUnfinished || e.Age != nil
		r.withLabels = r.withLabels || e.spec.Selector != nil || e.Policy.Spec.Selector != nil
	}
	read := reading{kind: r.kind, objects: r.gather(ctx)}
	read.err = read.protect(ctx, r.env)
	return read
}

// pageSize is smaller than usual, since a page of whole Pods would be much of a pass's memory.
const pageSize = 250

func (r reader) gather(ctx context.Context) kube.Gathered[*Object] {
	r.queries = slices.Clone(r.queries)
	for i, q := range r.queries {
		r.queries[i] = r.kind.queryFor(q)
		r.queries[i].PageSize = pageSize
	}
	isForFinishedWork := func(e *Entry) bool { return e.Age == nil }
	hasOutcome := func(e *Entry) bool { return e.outcome != nil }
	switch {
	case r.kind.gather != nil && slices.ContainsFunc(r.entries, isForFinishedWork):
		return r.kind.gather(ctx, r)
	case slices.ContainsFunc(r.entries, hasOutcome):
		return r.gatherFields(ctx)
	}
	return r.gatherMetadata(ctx)
}

// queryFor turns a query for what is in a namespace into one for that Namespace itself, where that is the kind.
func (k *kind) queryFor(q kube.Query) kube.Query {
	if k.resource.ClusterScoped && q.Name == "" {
		return kube.Query{Name: q.Namespace}
	}
	return q
}

// gatherBy makes a row's gather from the function that tells how its objects end.
func gatherBy[T any, P kube.ObjectPointer[T]](endOf func(P) ending) func(context.Context, reader) kube.Gathered[*Object] {
	return func(ctx context.Context, r reader) kube.Gathered[*Object] {
		queries := r.queries
		if !r.withUnfinished {
			queries = nil
			for _, q := range r.queries {
				q.Fields = r.kind.onlyFinished
				queries = append(queries, q)
			}
		}
		return kube.Gather[T, P](ctx, r.env.Kube, r.kind.resource, queries, func(source *T) (*Object, bool) {
			end := endOf(source)
			if !r.withUnfinished && end.outcome == unfinished {
				return nil, false
			}
			return r.keep(P(source), end)
		})
	}
}

func (r reader) gatherMetadata(ctx context.Context) kube.Gathered[*Object] {
	return kube.Gather(ctx, r.env.Kube, r.kind.resource, r.queries, func(source *kube.Metadata) (*Object, bool) {
		return r.keep(source, ending{})
	})
}

// gatherFields leaves the JSONPaths to each policy's own share of the time, since a tenant wrote them.
func (r reader) gatherFields(ctx context.Context) kube.Gathered[*Object] {
	needsMore := slices.ContainsFunc(r.entries, func(e *Entry) bool { return e.outcome != nil && !e.outcome.needsOnlyStatus() })
	return kube.Gather(ctx, r.env.Kube, r.kind.resource, r.queries, func(source *fieldpath.Object) (*Object, bool) {
		o, isKept := r.keep(source, ending{})
		if !isKept {
			return nil, false
		}
		o.fields = map[string]any{"status": source.Fields["status"]}
		if needsMore {
			o.fields = source.Fields
		}
		return o, true
	})
}

// stuckAfter is how long a deletion may take before the status counts its object as kept.
const stuckAfter = time.Hour

// keep returns false for an object that is being deleted, unless it is stuck.
func (r reader) keep(source metav1.Object, end ending) (*Object, bool) {
	if deleted := source.GetDeletionTimestamp(); deleted != nil {
		hasFinalizers := len(source.GetFinalizers()) > 0 || r.kind.resource == kube.Namespaces
		isStuck := hasFinalizers && r.env.Now().Sub(deleted.Time) > stuckAfter
		// The server deletes a Pod in two writes. If our request was cut off in between, only another one finishes that.
		isHalfDeleted := !hasFinalizers && ptr.Deref(source.GetDeletionGracePeriodSeconds(), 1) == 0
		if !isStuck && !isHalfDeleted {
			return nil, false
		}
	}
	o := newObject(r.kind, source, end)
	if !r.withLabels && !r.kind.resource.ClusterScoped {
		o.labels = nil
	}
	return o, true
}

// in returns the objects that belong to a namespace.
func (r reading) in(namespace string) []*Object {
	if r.kind.resource.ClusterScoped {
		return r.objects.In("", namespace)
	}
	return r.objects.In(namespace, "")
}

// errIn says why a namespace's objects are not known, if they are not.
func (r reading) errIn(namespace string) error {
	if r.err != nil {
		return r.err
	}
	return r.objects.FailureIn(namespace)
}

// protect exempts the objects that always stay because of others.
func (r reading) protect(ctx context.Context, env reconcile.Env) error {
	if r.kind.protect == nil {
		return nil
	}
	objects := slices.DeleteFunc(r.objects.All(), func(o *Object) bool { return o.exempt != nil })
	if len(objects) == 0 {
		return nil
	}
	reasons, err := r.kind.protect(ctx, env, objects)
	for o, reason := range reasons {
		o.exempt = reason
	}
	return err
}
