package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// ErrNotInstalled means that the cluster does not serve a kind.
var ErrNotInstalled = errors.New("not installed in this cluster; install its CRD, or correct apiVersion and kind")

// ErrNoSubresource means that a kind is served, but without the subresource that was asked for.
var ErrNoSubresource = errors.New("subresource")

// Discover asks where a namespaced kind is served; with no version, in the best one that has it.
// The kind must have the subresource, unless that is empty.
// Only answers are remembered, so a kind that is installed later is found.
func (c *Client) Discover(ctx context.Context, kind schema.GroupVersionKind, subresource string) (Resource, error) {
	key := kind.String() + subresource
	if known, ok := c.discovered.Load(key); ok {
		return known.(Resource), nil
	}
	versions, err := c.versionsOf(ctx, kind)
	if IgnoreNotFound(err) != nil {
		return Resource{}, err
	}
	for _, version := range versions {
		served, err := c.ServedIn(ctx, schema.GroupVersion{Group: kind.Group, Version: version})
		if IgnoreNotFound(err) != nil {
			return Resource{}, err
		}
		i := slices.IndexFunc(served, func(s Served) bool { return s.Kind == kind.Kind })
		if i < 0 {
			continue
		}
		found := served[i]
		if found.ClusterScoped {
			return Resource{}, fmt.Errorf("kind %s is cluster-scoped; a policy acts only inside a namespace", kind.GroupKind())
		}
		if subresource != "" && !slices.Contains(found.Subresources, subresource) {
			return Resource{}, fmt.Errorf("kind %s has no /%s %w", kind.GroupKind(), subresource, ErrNoSubresource)
		}
		c.discovered.Store(key, found.Resource)
		return found.Resource, nil
	}
	return Resource{}, fmt.Errorf("kind %s is %w", kind.GroupKind(), ErrNotInstalled)
}

// versionsOf returns the versions in which to look for a kind, the best first.
func (c *Client) versionsOf(ctx context.Context, kind schema.GroupVersionKind) ([]string, error) {
	if kind.Version != "" {
		return []string{kind.Version}, nil
	}
	if kind.Group == "" {
		return []string{"v1"}, nil
	}
	var group metav1.APIGroup
	if err := c.getPath(ctx, "/apis/"+kind.Group, &group); err != nil {
		return nil, err
	}
	var versions []string
	for _, v := range group.Versions {
		versions = append(versions, v.Version)
	}
	return versions, nil
}

// ServedInGroups returns the resources of the groups that are wanted, each in the best version that has it.
// If a group does not answer, it returns the rest with the error.
func (c *Client) ServedInGroups(ctx context.Context, isWanted func(group string) bool) ([]Served, error) {
	var list metav1.APIGroupList // each has its best version first
	if err := c.getPath(ctx, "/apis", &list); err != nil {
		return nil, err
	}
	core := metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{Version: "v1"}}}
	groups := slices.DeleteFunc(slices.Insert(list.Groups, 0, core), func(g metav1.APIGroup) bool { return !isWanted(g.Name) })
	var failure atomic.Pointer[error]
	inGroups := Map(c, groups, func(group metav1.APIGroup) (found []Served) {
		for _, version := range group.Versions {
			all, err := c.ServedIn(ctx, schema.GroupVersion{Group: group.Name, Version: version.Version})
			if IgnoreNotFound(err) != nil {
				failure.Store(new(fmt.Errorf("asking what group %q has: %w", group.Name, err)))
			}
			for _, served := range all {
				if !slices.ContainsFunc(found, func(better Served) bool { return better.Plural == served.Plural }) {
					found = append(found, served)
				}
			}
		}
		return found
	})
	return slices.Concat(inGroups...), ptr.Deref(failure.Load(), nil)
}

// Served is a resource as discovery describes it.
type Served struct {
	Resource
	ShortNames   []string
	Subresources []string
	Verbs        []string
}

// ServedIn returns the resources of one version of a group.
func (c *Client) ServedIn(ctx context.Context, api schema.GroupVersion) ([]Served, error) {
	var list metav1.APIResourceList
	if err := c.getPath(ctx, Resource{Group: api.Group, Version: api.Version}.apiPath(), &list); err != nil {
		return nil, err
	}
	subresources := map[string][]string{}
	for _, entry := range list.APIResources {
		if plural, subresource, isSub := strings.Cut(entry.Name, "/"); isSub {
			subresources[plural] = append(subresources[plural], subresource)
		}
	}
	var served []Served
	for _, entry := range list.APIResources {
		if strings.Contains(entry.Name, "/") {
			continue
		}
		resource := namespaced(api.Group, api.Version, entry.Kind, entry.Name)
		resource.ClusterScoped = !entry.Namespaced
		served = append(served, Served{resource, entry.ShortNames, subresources[entry.Name], entry.Verbs})
	}
	return served, nil
}

// ServerVersion returns that of Kubernetes, such as v1.34.3.
func (c *Client) ServerVersion(ctx context.Context) (string, error) {
	var info struct {
		GitVersion string `json:"gitVersion"`
	}
	err := c.getPath(ctx, "/version", &info)
	return info.GitVersion, err
}

// Identity returns what tells the cluster from every other: the UID of kube-system.
func (c *Client) Identity(ctx context.Context) (string, error) {
	system, err := Get[corev1.Namespace](ctx, c, Namespaces.Ref("", metav1.NamespaceSystem))
	if err != nil {
		return "", fmt.Errorf("reading the cluster's identity: %w", err)
	}
	return string(system.UID), nil
}
