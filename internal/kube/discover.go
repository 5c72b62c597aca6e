package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ErrNotInstalled means that the cluster does not serve a kind.
var ErrNotInstalled = errors.New("not installed in this cluster; install its CRD, or correct apiVersion and kind")

// Discover asks where a namespaced kind is served; with no version, in the first
// that has it. It must have the subresource, unless that is empty.
// Only answers are remembered, so a kind installed later is found.
func (c *Client) Discover(ctx context.Context, kind schema.GroupVersionKind, subresource string) (Resource, error) {
	key := kind.String() + subresource
	if r, ok := c.resources.Load(key); ok {
		return r.(Resource), nil
	}
	versions, err := c.versions(ctx, kind)
	if IgnoreNotFound(err) != nil {
		return Resource{}, err
	}
	for _, version := range versions {
		r := Resource{Group: kind.Group, Version: version, Kind: kind.Kind}
		var list metav1.APIResourceList
		if err := c.do(ctx, c.rest.Get().AbsPath(r.apiPath()), &list); err != nil && !apierrors.IsNotFound(err) {
			return Resource{}, err
		}
		i := slices.IndexFunc(list.APIResources, func(a metav1.APIResource) bool { return a.Kind == kind.Kind && !strings.Contains(a.Name, "/") })
		if i < 0 {
			continue
		}
		if !list.APIResources[i].Namespaced {
			return Resource{}, fmt.Errorf("kind %s is cluster-scoped; a policy acts only inside a namespace", kind.GroupKind())
		}
		r.Plural = list.APIResources[i].Name
		if subresource != "" && !slices.ContainsFunc(list.APIResources, func(a metav1.APIResource) bool { return a.Name == r.Plural+"/"+subresource }) {
			return Resource{}, fmt.Errorf("kind %s has no /%s subresource", kind.GroupKind(), subresource)
		}
		c.resources.Store(key, r)
		return r, nil
	}
	return Resource{}, fmt.Errorf("kind %s is %w", kind.GroupKind(), ErrNotInstalled)
}

// Scalable returns the namespaced resources that have /scale, each with its short names. A group that does not answer is left out.
func (c *Client) Scalable(ctx context.Context) (map[Resource][]string, error) {
	var groups struct{ Groups []metav1.APIGroup }
	if err := c.do(ctx, c.rest.Get().AbsPath("/apis"), &groups); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	found := map[Resource][]string{}
	return found, Each(c, groups.Groups, func(g metav1.APIGroup) error {
		seen := map[string]bool{}
		for _, v := range g.Versions { // best first
			var list metav1.APIResourceList
			_ = c.do(ctx, c.rest.Get().AbsPath("/apis", v.GroupVersion), &list)
			for _, a := range list.APIResources {
				if a.Namespaced && !seen[a.Name] && slices.ContainsFunc(list.APIResources, func(s metav1.APIResource) bool { return s.Name == a.Name+"/scale" }) {
					mu.Lock()
					found[namespaced(g.Name, v.Version, a.Kind, a.Name)], seen[a.Name] = a.ShortNames, true
					mu.Unlock()
				}
			}
		}
		return nil
	})
}

func (c *Client) versions(ctx context.Context, kind schema.GroupVersionKind) ([]string, error) {
	switch {
	case kind.Version != "":
		return []string{kind.Version}, nil
	case kind.Group == "":
		return []string{"v1"}, nil
	}
	var group metav1.APIGroup
	err := c.do(ctx, c.rest.Get().AbsPath("/apis", kind.Group), &group)
	var versions []string
	for _, v := range group.Versions { // best first
		versions = append(versions, v.Version)
	}
	return versions, err
}

// Identity returns what tells the cluster from every other: the UID of kube-system.
func (c *Client) Identity(ctx context.Context) (string, error) {
	system, err := Get[corev1.Namespace](ctx, c, Namespaces.Ref("", metav1.NamespaceSystem))
	if err != nil {
		return "", fmt.Errorf("reading the cluster's identity: %w", err)
	}
	return string(system.UID), nil
}
