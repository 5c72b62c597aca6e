package kinds

import (
	"context"

	"upkeep.dev/upkeep/internal/kube"
)

// A reader makes the requests that return objects of one kind, in that kind's own Go type.
type reader struct {
	gather func(ctx context.Context, c *kube.Client, k *Kind, queries []kube.Query) kube.Gathered[*Object]
	// patch returns the object as it is afterwards.
	patch func(ctx context.Context, c *kube.Client, o *Object, patch kube.Patch) (*Object, error)
}

// readAs returns the reader of objects of type T. readSpec takes what is particular to them.
func readAs[T any, P kube.ObjectPointer[T]](readSpec func(P, *Object)) reader {
	gather := func(ctx context.Context, c *kube.Client, k *Kind, queries []kube.Query) kube.Gathered[*Object] {
		isAlone := len(queries) == 1 && queries[0].Name != ""
		return kube.Gather[T, P](ctx, c, k.Resource, queries, func(source *T) (*Object, bool) {
			o := NewObject(k, P(source), readSpec)
			if !isAlone {
				o.Released = nil
			}
			return o, P(source).GetDeletionTimestamp() == nil
		})
	}
	patch := func(ctx context.Context, c *kube.Client, o *Object, patch kube.Patch) (*Object, error) {
		reply := P(new(T))
		if err := c.Patch(ctx, o.Ref, patch, reply); err != nil {
			return nil, err
		}
		written := NewObject(o.Kind, reply, readSpec)
		written.Released = nil
		written.Labels = o.Labels // they are only for selectors, which have done their work, and a copy would double them
		return written, nil
	}
	return reader{gather: gather, patch: patch}
}

// Gather reads objects of the kind, less those that are being deleted.
func (k *Kind) Gather(ctx context.Context, c *kube.Client, queries ...kube.Query) kube.Gathered[*Object] {
	return k.reader.gather(ctx, c, k, queries)
}

// Find reads one object, and returns nil if there is none.
func (k *Kind) Find(ctx context.Context, c *kube.Client, namespace, name string) (*Object, error) {
	q := kube.Query{Namespace: namespace, Name: name}
	gathered := k.Gather(ctx, c, q)
	if found := gathered.In(namespace, name); len(found) > 0 {
		return found[0], nil
	}
	return nil, gathered.Err(q)
}

// Objects are those of one kind that a pass has listed.
type Objects struct {
	kube.Gathered[*Object]
	Kind    *Kind
	KindErr error // from discovery
}
