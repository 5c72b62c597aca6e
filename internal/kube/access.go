package kube

import (
	"context"
	"encoding/json"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"
)

var selfAccessReviews = ClusterScoped(authorizationv1.GroupName, "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews")

// May reports whether we have a verb on a resource in all namespaces. The question stores nothing, so a dry run asks it too.
func (c *Client) May(ctx context.Context, verb string, r Resource) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: verb, Group: r.Group, Resource: r.Plural}
	body, _ := json.Marshal(review) // API types always marshal
	request := c.newRequest(http.MethodPost, selfAccessReviews.Ref("", ""))
	request.Body(body)
	err := c.send(ctx, request, review)
	return review.Status.Allowed, err
}
