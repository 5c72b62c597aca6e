// Package extend puts off the deletion of objects, with the user's own rights.
package extend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Policies are the cleanup policies that may have a say on an object.
type Policies struct {
	Visible       []policy.Stored[policy.Cleanup]
	SomeAreHidden bool
	Warn          func(format string, args ...any)
}

// keepUntil keeps an object until then, or until the later time that it already has. It returns that time.
func keepUntil(ctx context.Context, env reconcile.Env, ref kube.Ref, until time.Time, policies Policies) (time.Time, error) {
	err := reconcile.Repeat(apierrors.IsConflict, func() error {
		object, err := kube.Get[kube.Metadata](ctx, env.Kube, ref)
		if err != nil {
			return err
		}
		if object.DeletionTimestamp != nil {
			return errors.New("it is too late: it is already being deleted")
		}
		if err := policies.checkItExpiresAlready(ctx, env, ref, object); err != nil {
			return err
		}
		text, isSet := object.Annotations[v1alpha1.AnnotationExpires]
		before, isReadable := kinds.ParseExpires(text)
		if isSet && !isReadable {
			return fmt.Errorf("its %s cannot be read, which keeps it for good; correct or remove that first", v1alpha1.AnnotationExpires)
		}
		until = instant.Latest(until, before)

		patch := kube.PatchOf(kube.VersionOf(object))
		patch.Annotate(map[string]*string{v1alpha1.AnnotationExpires: new(instant.Format(until))})
		// cleanup would withdraw the announcement too, but perhaps only at its next heartbeat.
		if announced, ok := kinds.ParseExpires(object.Annotations[v1alpha1.AnnotationDeletingAt]); ok && announced.Before(until) {
			patch.Annotate(map[string]*string{v1alpha1.AnnotationDeletingAt: nil})
			patch.Metadata.Labels = map[string]*string{v1alpha1.LabelAnnounced: nil}
		}
		return env.Kube.Patch(ctx, ref, patch, nil)
	})
	return until, err
}

// checkItExpiresAlready guards against the one surprise in extending: under an entry with
// annotated, the annotation that should keep an object would be what makes it expire, or do so sooner.
func (p Policies) checkItExpiresAlready(ctx context.Context, env reconcile.Env, ref kube.Ref, object *kube.Metadata) error {
	if kinds.AsksToExpire(object) {
		return nil
	}
	namespace := cmp.Or(ref.Namespace, ref.Name)
	labels := policy.NamespaceLabels{}
	read, err := kube.Get[kube.Metadata](ctx, env.Kube, kube.Namespaces.Ref("", namespace))
	if err == nil {
		labels[namespace] = read.Labels
	}

	var byAge []*verdict.Entry
	for _, stored := range p.Visible {
		for _, e := range verdict.Parse(stored, env.OwnNamespaces()).Entries {
			if e.Age != nil && e.Takes(ref.GroupKind(), object, namespace, labels) {
				byAge = append(byAge, e)
			}
		}
	}
	for _, e := range byAge {
		// Among equals the later time counts, so an entry with maxAge that this one does not outrank still has its way.
		holdsItsOwn := func(other *verdict.Entry) bool {
			isOutranked := policy.IsClusterWide(other.Policy) && !policy.IsClusterWide(e.Policy)
			return !other.Age.Annotated && !other.Policy.Spec.DryRun && !isOutranked
		}
		if e.Age.Annotated && !slices.ContainsFunc(byAge, holdsItsOwn) {
			return fmt.Errorf("under %s, this would be what makes it expire; if you mean that, annotate it with %s yourself",
				e.Policy, v1alpha1.AnnotationExpires)
		}
	}
	if _, isAnnounced := object.Annotations[v1alpha1.AnnotationDeletingAt]; !isAnnounced && (p.SomeAreHidden || err != nil) {
		p.Warn("you cannot see all that decides about %s. If a policy takes annotated %s, it now expires, even if it did not before",
			ref, ref.Plural)
	}
	return nil
}
