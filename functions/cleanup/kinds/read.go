package kinds

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// Needs say how much of a kind's objects has to be read.
type Needs struct {
	// Labels take much memory. unfinished are the objects that have not finished, or never do.
	Labels, Unfinished bool
	// Endings are found in the kind's own way. status and AllFields are for an entry's outcome.
	Endings, Status, AllFields bool
	// Deploys are the last ones of Namespaces.
	Deploys bool
}

// A reader reads the objects of one kind.
type reader struct {
	Needs
	env     reconcile.Env
	kind    *Kind
	queries []kube.Query
}

// A Reading is the objects of one kind.
type Reading struct {
	Kind    *Kind
	Objects kube.Gathered[*Object]
	// err is one that goes for all namespaces.
	err error
}

// Read reads as much of a kind's objects as is needed.
func Read(ctx context.Context, env reconcile.Env, name schema.GroupKind, queries []kube.Query, needed Needs) Reading {
	served, err := servedKind(ctx, env.Kube, name)
	if err != nil {
		return Reading{Kind: served, err: err}
	}
	r := reader{Needs: needed, env: env, kind: served, queries: queries}
	read := Reading{Kind: r.kind, Objects: r.gather(ctx)}
	if read.err = read.protect(ctx, r.env); read.err == nil && needed.Deploys {
		var deploys map[*Object]*Deploy
		deploys, read.err = LastDeploys(ctx, env.Kube, read.Objects.All())
		for namespace, last := range deploys {
			namespace.LastDeploy = last
		}
	}
	return read
}

// ReadMetadata returns the objects of any resource that a query selects, or none if it cannot.
func ReadMetadata(ctx context.Context, env reconcile.Env, resource kube.Resource, q kube.Query) []*Object {
	return reader{env: env, kind: &Kind{Resource: resource}, queries: []kube.Query{q}}.gatherMetadata(ctx).All()
}

// pageSize is smaller than usual, since a page of whole Pods would be much of a pass's memory.
const pageSize = 250

func (r reader) gather(ctx context.Context) kube.Gathered[*Object] {
	r.queries = slices.Clone(r.queries)
	for i, q := range r.queries {
		r.queries[i] = r.kind.queryFor(q)
		r.queries[i].PageSize = pageSize
	}
	switch {
	case r.kind.Gather != nil && r.Endings:
		return r.kind.Gather(ctx, r)
	case r.Status:
		return r.gatherFields(ctx)
	}
	return r.gatherMetadata(ctx)
}

// queryFor turns a query for what is in a namespace into one for that Namespace itself, where that is the kind.
func (k *Kind) queryFor(q kube.Query) kube.Query {
	if k.Resource.ClusterScoped && q.Name == "" {
		return kube.Query{Name: q.Namespace}
	}
	return q
}

// gatherBy makes a row's gather from the function that tells how its objects end.
func gatherBy[T any, P kube.ObjectPointer[T]](endOf func(P) Ending) func(context.Context, reader) kube.Gathered[*Object] {
	return func(ctx context.Context, r reader) kube.Gathered[*Object] {
		queries := r.queries
		if !r.Unfinished {
			queries = nil
			for _, q := range r.queries {
				q.Fields = r.kind.onlyFinished
				queries = append(queries, q)
			}
		}
		return kube.Gather[T, P](ctx, r.env.Kube, r.kind.Resource, queries, func(source *T) (*Object, bool) {
			end := endOf(source)
			if !r.Unfinished && end.Outcome == Unfinished {
				return nil, false
			}
			return r.keep(P(source), end)
		})
	}
}

func (r reader) gatherMetadata(ctx context.Context) kube.Gathered[*Object] {
	return kube.Gather(ctx, r.env.Kube, r.kind.Resource, r.queries, func(source *kube.Metadata) (*Object, bool) {
		return r.keep(source, Ending{})
	})
}

// gatherFields leaves the JSONPaths to each policy's own budget, since a tenant wrote them.
func (r reader) gatherFields(ctx context.Context) kube.Gathered[*Object] {
	return kube.Gather(ctx, r.env.Kube, r.kind.Resource, r.queries, func(source *fieldpath.Object) (*Object, bool) {
		o, isKept := r.keep(source, Ending{})
		if !isKept {
			return nil, false
		}
		o.Fields = map[string]any{"status": source.Fields["status"]}
		if r.AllFields {
			o.Fields = source.Fields
		}
		return o, true
	})
}

// stuckAfter is how long a deletion may take before the status counts its object as kept.
const stuckAfter = time.Hour

// keep returns false for an object that is being deleted, unless it is stuck.
func (r reader) keep(source metav1.Object, end Ending) (*Object, bool) {
	if deleted := source.GetDeletionTimestamp(); deleted != nil {
		hasFinalizers := len(source.GetFinalizers()) > 0 || r.kind.Resource == kube.Namespaces
		isStuck := hasFinalizers && r.env.Now().Sub(deleted.Time) > stuckAfter
		// The server deletes a Pod in two writes. If our request was cut off in between, only another one finishes that.
		isHalfDeleted := !hasFinalizers && ptr.Deref(source.GetDeletionGracePeriodSeconds(), 1) == 0
		if !isStuck && !isHalfDeleted {
			return nil, false
		}
	}
	o := NewObject(r.kind, source, end)
	if !r.Labels && !r.kind.Resource.ClusterScoped {
		o.Labels = nil
	}
	return o, true
}

// In returns the objects that belong to a namespace.
func (r Reading) In(namespace string) []*Object {
	if r.Kind.Resource.ClusterScoped {
		return r.Objects.In("", namespace)
	}
	return r.Objects.In(namespace, "")
}

// ErrIn says why a namespace's objects are not known, if they are not.
func (r Reading) ErrIn(namespace string) error {
	if r.err != nil {
		return r.err
	}
	return r.Objects.FailureIn(namespace)
}

// protect exempts the objects that always stay because of others.
func (r Reading) protect(ctx context.Context, env reconcile.Env) error {
	if r.Kind.Protect == nil {
		return nil
	}
	objects := slices.DeleteFunc(r.Objects.All(), func(o *Object) bool { return o.Exempt != nil })
	if len(objects) == 0 {
		return nil
	}
	reasons, err := r.Kind.Protect(ctx, env, objects)
	for o, reason := range reasons {
		o.Exempt = reason
	}
	return err
}
