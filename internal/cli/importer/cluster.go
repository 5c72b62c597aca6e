package importer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
)

// A Cluster is what the old tools have in one.
type Cluster struct {
	Objects []*manifest.Object
	// Warnings say what could not be read, where the policies are sound without it.
	Warnings []string
	// Unread has an error for each kind that may hold something to convert, and could not be listed.
	Unread []error

	client *kube.Client
	// namespace is empty for all of them.
	namespace string
	// expiring are the kinds that kube-janitor can delete.
	expiring []kube.Resource
}

// readCluster finds the old tools' objects in a namespace, or in all. It fails only if the API server does not answer.
func readCluster(ctx context.Context, client *kube.Client, namespace string) (*Cluster, error) {
	c := &Cluster{client: client, namespace: namespace}
	served, err := client.ServedInGroups(ctx, func(group string) bool { return group != v1alpha1.GroupVersion.Group })
	if len(served) == 0 {
		return nil, err
	}
	if err != nil {
		c.Warnings = append(c.Warnings, err.Error())
	}
	var rest []kube.Resource
	for _, kind := range served {
		if !slices.Contains(kind.Verbs, "list") {
			continue
		}
		canExpire := slices.Contains(kind.Verbs, "delete") && (!kind.ClusterScoped || kind.Resource == kube.Namespaces)
		if canExpire {
			c.expiring = append(c.expiring, kind.Resource)
		}
		if isSource(kind.Resource) || isChoreKind(kind.Resource) {
			c.readWhole(ctx, kind.Resource)
		} else if canExpire && kind.Kind != kube.Events.Kind {
			rest = append(rest, kind.Resource)
		}
	}
	c.readControllersElsewhere(ctx)
	c.readNamedObjects(ctx)
	if slices.ContainsFunc(c.Objects, isSignOfJanitor) {
		c.readJanitorAnnotations(ctx, rest)
	}
	if i := slices.IndexFunc(c.Unread, kube.IsUnavailable); i >= 0 {
		return nil, c.Unread[i]
	}
	return c, nil
}

func isSource(kind kube.Resource) bool {
	sources := append([]kube.Resource{kube.Namespaces, kube.ConfigMaps}, workloadKinds...)
	for _, f := range formats {
		sources = append(sources, f.Resource)
	}
	return slices.ContainsFunc(sources, func(source kube.Resource) bool { return source.GroupKind() == kind.GroupKind() })
}

func isSignOfJanitor(object *manifest.Object) bool {
	return holdsRules(object) || asksJanitor(object) || containerOf(object, janitorImage) != nil
}

// anyObject is for the old tools' kinds, which we cannot import.
type anyObject = map[string]any

// A listedObject is one of those, as a list has it.
type listedObject anyObject

func (o *listedObject) GetNamespace() string {
	return (&unstructured.Unstructured{Object: *o}).GetNamespace()
}

func objectOf(kind kube.Resource, fields anyObject) *manifest.Object {
	object := &manifest.Object{Unstructured: unstructured.Unstructured{Object: fields}}
	object.SetGroupVersionKind(kind.GroupKind().WithVersion(kind.Version))
	object.SetManagedFields(nil)
	return object
}

func (c *Cluster) readWhole(ctx context.Context, kind kube.Resource) {
	if kind == kube.Namespaces && c.namespace != "" {
		// A user may get their own Namespace, and not list it.
		if err := c.readOne(ctx, kind.Ref("", c.namespace)); err != nil {
			c.Unread = append(c.Unread, err)
		}
		return
	}
	if kind.ClusterScoped && c.namespace != "" {
		return
	}
	objects, err := kube.List(ctx, c.client, kind, kube.Query{Namespace: c.namespace}, func(fields *listedObject) (*manifest.Object, bool) {
		object := objectOf(kind, *fields)
		isWanted := kind != kube.ConfigMaps || isSignOfJanitor(object)
		// A workload is kept for its size and its metadata, and a large cluster has many.
		if !isController(object) && workloadKindOf(object).Kind != "" {
			unstructured.RemoveNestedField(object.Object, "spec", "template", "spec")
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		}
		return object, isWanted && object.GetDeletionTimestamp() == nil
	})
	c.Objects = append(c.Objects, objects...)
	switch {
	case err == nil:
	case isSource(kind):
		c.Unread = append(c.Unread, err)
	default:
		c.Warnings = append(c.Warnings, err.Error())
	}
}

// covers reports whether an object is in the namespace that was asked for, or is that Namespace.
func (c *Cluster) covers(object *manifest.Object) bool {
	return c.namespace == "" || cmp.Or(object.GetNamespace(), object.GetName()) == c.namespace
}

// readControllersElsewhere is for an import of one namespace, since their flags count there too.
// A user who may not look gets the warning that they were not found.
func (c *Cluster) readControllersElsewhere(ctx context.Context) {
	if c.namespace == "" {
		return
	}
	for _, kind := range []kube.Resource{kube.Deployments, kube.CronJobs} {
		objects, err := kube.List(ctx, c.client, kind, kube.Query{}, func(fields *listedObject) (*manifest.Object, bool) {
			object := objectOf(kind, *fields)
			return object, !c.covers(object) && isController(object)
		})
		c.Objects = append(c.Objects, objects...)
		if err != nil && !apierrors.IsForbidden(err) {
			c.Unread = append(c.Unread, err)
		}
	}
}

func (c *Cluster) readOne(ctx context.Context, ref kube.Ref) error {
	fields, err := kube.Find[anyObject](ctx, c.client, ref)
	if fields != nil {
		c.Objects = append(c.Objects, objectOf(ref.Resource, *fields))
	}
	return err
}

// readNamedObjects reads each SleepInfo's Secret, and the ConfigMaps from which the controllers have their settings.
// One that may not be read is simply missing, and its conversion says what follows from that.
func (c *Cluster) readNamedObjects(ctx context.Context) {
	var refs []kube.Ref
	for _, object := range c.Objects {
		if kindOf(object) == sleepInfos.GroupKind() {
			refs = append(refs, kube.Secrets.Ref(object.GetNamespace(), sleepSecretName(object.GetName())))
		}
		if !c.covers(object) {
			for _, name := range mountedConfigMaps(object) {
				refs = append(refs, kube.ConfigMaps.Ref(object.GetNamespace(), name))
			}
		}
		container := cmp.Or(containerOf(object, downscalerImage), containerOf(object, janitorImage), &corev1.Container{})
		for _, from := range container.EnvFrom {
			if from.ConfigMapRef != nil {
				refs = append(refs, kube.ConfigMaps.Ref(object.GetNamespace(), from.ConfigMapRef.Name))
			}
		}
	}
	for _, ref := range refs {
		if err := c.readOne(ctx, ref); err != nil && !apierrors.IsForbidden(err) {
			c.Unread = append(c.Unread, err)
		}
	}
}

// readJanitorAnnotations looks at the metadata of every other kind. One object shows that a kind needs a policy.
func (c *Cluster) readJanitorAnnotations(ctx context.Context, kinds []kube.Resource) {
	var unread []string
	for _, kind := range kinds {
		objects, err := kube.List(ctx, c.client, kind, kube.Query{Namespace: c.namespace}, func(m *kube.Metadata) (*manifest.Object, bool) {
			object := objectOf(kind, anyObject{})
			object.SetNamespace(m.Namespace)
			object.SetName(m.Name)
			object.SetAnnotations(withPrefix("janitor/", m.Annotations))
			// A Deployment copies its annotations to its ReplicaSets, which go when it does.
			isCopy := kind == kube.ReplicaSets && len(m.OwnerReferences) > 0
			return object, asksJanitor(object) && !isCopy
		})
		if err != nil {
			unread = append(unread, kind.Plural)
		}
		c.Objects = append(c.Objects, objects[:min(len(objects), 1)]...)
	}
	if len(unread) > 0 {
		c.Warnings = append(c.Warnings, "could not look for janitor/ annotations on "+strings.Join(unread, ", "))
	}
}
