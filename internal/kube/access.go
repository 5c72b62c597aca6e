package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	selfAccessReviews = ClusterScoped(authorizationv1.GroupName, "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews")
	selfRulesReviews  = ClusterScoped(authorizationv1.GroupName, "v1", "SelfSubjectRulesReview", "selfsubjectrulesreviews")
)

// May reports whether we have a verb on a resource in all namespaces.
func (c *Client) May(ctx context.Context, verb string, r Resource) (bool, error) {
	return c.MayOn(ctx, verb, r.Ref("", ""))
}

// MayOn reports whether we have a verb on one object.
func (c *Client) MayOn(ctx context.Context, verb string, ref Ref) (bool, error) {
	if ref.Resource == Namespaces {
		ref.Namespace = ref.Name // a Role in it can give rights to it
	}
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: verb, Group: ref.Group, Resource: ref.Plural, Namespace: ref.Namespace, Name: ref.Name,
	}
	err := c.ask(ctx, selfAccessReviews, review)
	return review.Status.Allowed, err
}

// Permitted returns the resources on which RBAC gives us all of the verbs in a namespace, or in the default one.
// If a group does not answer, it returns the rest with the error.
func (c *Client) Permitted(ctx context.Context, namespace string, verbs ...string) ([]Served, error) {
	review := &authorizationv1.SelfSubjectRulesReview{}
	review.Spec.Namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	if err := c.ask(ctx, selfRulesReviews, review); err != nil {
		return nil, err
	}
	// An empty plural stands for any resource of the group.
	mayAll := func(group, plural string) bool {
		return !slices.ContainsFunc(verbs, func(verb string) bool {
			return !allows(review.Status.ResourceRules, verb, group, plural)
		})
	}
	served, err := c.ServedInGroups(ctx, func(group string) bool { return mayAll(group, "") })
	var permitted []Served
	for _, s := range served {
		lacksAVerb := slices.ContainsFunc(verbs, func(verb string) bool { return !slices.Contains(s.Verbs, verb) })
		if !lacksAVerb && mayAll(s.Group, s.Plural) {
			permitted = append(permitted, s)
		}
	}
	return permitted, err
}

func allows(rules []authorizationv1.ResourceRule, verb, group, plural string) bool {
	covers := func(listed []string, wanted string) bool {
		return slices.Contains(listed, wanted) || slices.Contains(listed, "*")
	}
	return slices.ContainsFunc(rules, func(rule authorizationv1.ResourceRule) bool {
		coversResource := plural == "" || covers(rule.Resources, plural)
		return len(rule.ResourceNames) == 0 && covers(rule.Verbs, verb) && covers(rule.APIGroups, group) && coversResource
	})
}

// ask sends a review, and reads the answer into it. That stores nothing, so a dry run does it too.
func (c *Client) ask(ctx context.Context, reviews Resource, review any) error {
	body, _ := json.Marshal(review) // API types always marshal
	request := c.newRequest(http.MethodPost, reviews.Ref("", ""))
	request.Body(body)
	return c.send(ctx, request, review)
}
