package doctor

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

var accessReviews = kube.ClusterScoped(authorizationv1.GroupName, "v1", "SubjectAccessReview", "subjectaccessreviews")

// A use is a kind that a policy has its function work on.
type use struct {
	policy kube.Ref
	kind   schema.GroupKind
	// rights returns those that the work takes, once the kind's resource is known.
	rights func(kube.Resource) []right
	// howToGrant returns the fix, should any of them be lacking.
	howToGrant func(kube.Resource) string
	// variant tells apart the uses of one kind that take different rights.
	variant string
}

// A right is to some verbs on one resource, or on a subresource of it.
type right struct {
	resource    kube.Resource
	subresource string
	verbs       []string
}

// usesOf has a function for each of Upkeep's that returns what its policies work on.
var usesOf = map[string]func(context.Context, *kube.Client) ([]use, error){
	"scale":   scaleUses,
	"cleanup": cleanupUses,
	"backup":  backupUses,
}

func scaleUses(ctx context.Context, c *kube.Client) ([]use, error) {
	policies, err := policiesOf[policy.Scale](ctx, c, "scale")
	var uses []use
	for _, p := range policies {
		for _, target := range p.Spec.Targets {
			sleepPath := ptr.Deref(target.Sleep, v1alpha1.Sleep{}).Path
			uses = append(uses, use{
				policy:     policy.Ref(p),
				kind:       groupKind(target.APIVersion, target.Kind),
				rights:     func(r kube.Resource) []right { return toResize(r, sleepPath) },
				howToGrant: func(r kube.Resource) string { return kinds.HowToGrant(kinds.Of(r), sleepPath) },
				variant:    sleepPath,
			})
		}
	}
	return uses, err
}

func toResize(r kube.Resource, sleepPath string) []right {
	toWrite := right{resource: r, verbs: []string{"get", "list", "patch"}}
	switch row := kinds.RowOf(r.GroupKind()); {
	case sleepPath != "":
		return []right{toWrite, {resource: r, verbs: []string{kinds.SleepVerb(sleepPath)}}}
	case row == nil:
		return []right{toWrite, {resource: r, subresource: "scale", verbs: []string{"get", "patch"}}}
	case row.Parts != nil:
		return []right{{resource: r, verbs: []string{"get", "list"}}, {resource: row.Parts.Resource, verbs: toWrite.verbs}}
	}
	return []right{toWrite}
}

func cleanupUses(ctx context.Context, c *kube.Client) ([]use, error) {
	policies, err := policiesOf[policy.Cleanup](ctx, c, "cleanup")
	var uses []use
	for _, p := range policies {
		for _, e := range verdict.Parse(policy.Stored[policy.Cleanup]{Object: p}, nil).Entries {
			uses = append(uses, use{
				policy:     policy.Ref(p),
				kind:       e.Kind,
				rights:     func(r kube.Resource) []right { return []right{{resource: r, verbs: e.Verbs()}} },
				howToGrant: e.HowToGrant,
				variant:    fmt.Sprint(e.Verbs()),
			})
		}
	}
	return uses, err
}

func backupUses(ctx context.Context, c *kube.Client) ([]use, error) {
	schedules, err := policiesOf[v1alpha1.BackupSchedule](ctx, c, "backup")
	var uses []use
	for _, s := range schedules {
		template := s.Spec.Template
		kind := groupKind(template.APIVersion, template.Kind)
		uses = append(uses, use{policy: policy.Ref(s), kind: kind, rights: toBackUp, howToGrant: howToGrantBackup})
		also := func(apiVersion, kind string, verbs ...string) {
			uses = append(uses, use{
				policy:     policy.Ref(s),
				kind:       groupKind(apiVersion, kind),
				rights:     func(r kube.Resource) []right { return []right{{resource: r, verbs: verbs}} },
				howToGrant: howToGrantBackup,
				variant:    fmt.Sprint(verbs),
			})
		}
		for _, step := range ptr.Deref(s.Spec.Drill, v1alpha1.Drill{}).Steps {
			also(step.Template.APIVersion, step.Template.Kind, "get", "create", "delete")
		}
		for _, workload := range s.Spec.NeedsAwake {
			also(workload.APIVersion, workload.Kind, "get")
		}
	}
	return uses, err
}

func howToGrantBackup(r kube.Resource) string {
	return fmt.Sprintf("add {group: %q, resource: %s} to the chart's backup.kinds, "+
		"or grant it in a ClusterRole with label upkeep.dev/aggregate-to-backup", r.Group, r.Plural)
}

func toBackUp(r kube.Resource) []right {
	verbs := []string{"get", "list", "create", "patch", "delete"}
	if k := catalog.Of(r.GroupKind()); k.IsBackup {
		verbs = slices.DeleteFunc(verbs, func(verb string) bool { return !slices.Contains(k.Backup.Verbs, verb) })
	}
	return []right{{resource: r, verbs: verbs}}
}

func groupKind(apiVersion, kind string) schema.GroupKind {
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}

func (e *examination) checkRights(ctx context.Context) (string, error) {
	hosts, err := e.hosts()
	if len(hosts) == 0 {
		return "", err
	}
	for _, function := range slices.Sorted(maps.Keys(usesOf)) {
		h, isRunning := hostOf(hosts, function)
		if !isRunning {
			continue
		}
		uses, err := usesOf[function](ctx, e.Kube)
		if err != nil {
			return "", err
		}
		for _, ofKind := range groupByKind(uses) {
			if err := e.checkKind(ctx, function, h, ofKind); err != nil {
				return "", err
			}
		}
	}
	return "the functions have those that the policies need", nil
}

func groupByKind(uses []use) [][]use {
	var groups [][]use
	for _, u := range uses {
		i := slices.IndexFunc(groups, func(group []use) bool { return group[0].kind == u.kind && group[0].variant == u.variant })
		if i < 0 {
			groups = append(groups, []use{u})
		} else {
			groups[i] = append(groups[i], u)
		}
	}
	return groups
}

// checkKind reports the first policy that lacks a right on the kind, since one grant fixes them all.
func (e *examination) checkKind(ctx context.Context, function string, h host, uses []use) error {
	first := uses[0]
	resource, err := e.Kube.Discover(ctx, first.kind.WithVersion(""), "")
	if function == "cleanup" && first.kind == kube.Namespaces.GroupKind() {
		resource, err = kube.Namespaces, nil // the one cluster-scoped kind that a policy may name
	}
	if kube.IsUnavailable(err) {
		return err
	}
	if err != nil {
		e.note(Warning, fmt.Sprintf("%s: %v", first.policy, err), "")
		return nil
	}
	rights := first.rights(resource)
	lacking, err := e.lacking(ctx, h, rights, metav1.NamespaceAll)
	if len(lacking) == 0 {
		return err
	}
	// The rights may have been granted namespace by namespace.
	for _, u := range uses {
		if lacking, err = e.lacking(ctx, h, rights, u.policy.Namespace); err != nil {
			return err
		}
		if len(lacking) > 0 {
			e.note(Problem, fmt.Sprintf("%s may not %s, as %s needs", function, strings.Join(lacking, ", "), u.policy),
				u.howToGrant(resource))
			return nil
		}
	}
	return nil
}

// lacking returns those of the rights that the host's account does not have, like "patch caches/scale".
func (e *examination) lacking(ctx context.Context, h host, rights []right, namespace string) ([]string, error) {
	var lacking []string
	for _, r := range rights {
		for _, verb := range r.verbs {
			review := &authorizationv1.SubjectAccessReview{TypeMeta: accessReviews.TypeMeta()}
			review.Spec.User = h.user()
			review.Spec.Groups = []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + e.Home}
			review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: verb, Group: r.resource.Group, Resource: r.resource.Plural, Subresource: r.subresource,
			}
			if err := e.Kube.Create(ctx, accessReviews, review); err != nil {
				return nil, err
			}
			if !review.Status.Allowed {
				lacking = append(lacking, verb+" "+path.Join(r.resource.Plural, r.subresource))
			}
		}
	}
	return lacking, nil
}
