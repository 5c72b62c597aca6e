package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

const (
	// The default notice is a quarter of maxAge, within these bounds.
	shortestNotice, longestNotice = time.Hour, duration.Day

	defaultMaxDeletions = 100
)

// An Entry is what a policy says of one kind.
type Entry struct {
	Policy *Policy
	Kind   schema.GroupKind
	// Expiries has one for each outcome that the entry names.
	Expiries map[kinds.Outcome]Expiry
	// Age is set if objects expire by age, rather than after they have finished.
	Age *AgeLimit

	spec v1alpha1.CleanupResource
	// prefix is how the names of its fields start, such as "resources[2].".
	prefix  string
	filter  filter
	outcome *kinds.OutcomePaths
}

// Expiry says how long finished work of one outcome stays.
type Expiry struct {
	TTL      time.Duration
	KeepLast int
}

// An AgeLimit says when objects expire by age.
type AgeLimit struct {
	// MaxAge and MaxIdle are both nil if only annotations make them expire.
	MaxAge, MaxIdle *time.Duration
	Annotated       bool
	Notice          time.Duration
	MaxDeletions    int
}

func (p *Policy) addEntry(prefix string, spec v1alpha1.CleanupResource) error {
	e := &Entry{
		Policy:   p,
		Kind:     schema.FromAPIVersionAndKind(spec.APIVersion, spec.Kind).GroupKind(),
		Expiries: map[kinds.Outcome]Expiry{},
		spec:     spec,
		prefix:   prefix,
	}
	p.Entries = append(p.Entries, e)
	var filterErr error
	e.filter, filterErr = parseFilter(prefix, spec.Selector, spec.NamePattern)
	if spec.MaxAge != "" || spec.MaxIdle != "" || spec.Annotated {
		return errors.Join(filterErr, e.parseAge(), e.checkScope())
	}
	return errors.Join(filterErr, e.addExpiry(kinds.Succeeded, spec.Succeeded), e.addExpiry(kinds.Failed, spec.Failed), e.parseOutcome())
}

func (e *Entry) addExpiry(outcome kinds.Outcome, spec *v1alpha1.Expiry) error {
	if spec == nil {
		return nil
	}
	ttl, err := duration.Field(e.prefix+outcome.String()+".ttl", spec.TTL, 0)
	e.Expiries[outcome] = Expiry{TTL: ttl, KeepLast: int(ptr.Deref(spec.KeepLast, 0))}
	return err
}

func (e *Entry) parseOutcome() error {
	spec := e.spec.Outcome
	field := e.prefix + "outcome"
	isBuiltIn := kinds.Of(e.Kind).Gather != nil
	switch {
	case isBuiltIn && spec == nil:
		return nil
	case isBuiltIn:
		return fmt.Errorf("%s: Upkeep knows when a %s has finished; remove it", field, e.Kind.Kind)
	case e.Kind.Group == "":
		// This also keeps a JSONPath away from Secrets.
		return fmt.Errorf("%skind: a %s does not finish; use maxAge or annotated", e.prefix, e.Kind.Kind)
	case spec == nil:
		return fmt.Errorf("%s is needed, to tell when a %s has finished", field, e.Kind.Kind)
	case spec.Failed == nil && e.spec.Failed != nil:
		return fmt.Errorf("%s.failed is needed, to tell which have failed", field)
	}
	var paths kinds.OutcomePaths
	var succeededErr, failedErr, finishedErr error
	paths.Succeeded, succeededErr = fieldpath.ParseMatch(field+".succeeded", spec.Succeeded)
	if spec.Failed != nil {
		paths.Failed, failedErr = fieldpath.ParseMatch(field+".failed", *spec.Failed)
	}
	paths.FinishedAt, finishedErr = fieldpath.Parse(field+".finishedAt", spec.FinishedAt)
	e.outcome = &paths
	return errors.Join(succeededErr, failedErr, finishedErr)
}

func (e *Entry) parseAge() error {
	usualMost := cmp.Or(kinds.Of(e.Kind).MaxDeletions, defaultMaxDeletions)
	e.Age = &AgeLimit{Annotated: e.spec.Annotated, MaxDeletions: int(ptr.Deref(e.spec.MaxDeletions, int32(usualMost)))}
	maxAge, ageErr := duration.Field(e.prefix+"maxAge", e.spec.MaxAge, 0)
	if e.spec.MaxAge != "" {
		e.Age.MaxAge = &maxAge
	}
	maxIdle, idleErr := duration.Field(e.prefix+"maxIdle", e.spec.MaxIdle, 0)
	shortest := maxAge
	if e.spec.MaxIdle != "" {
		e.Age.MaxIdle, shortest = &maxIdle, min(maxIdle, ptr.Deref(e.Age.MaxAge, maxIdle))
	}
	if e.spec.MaxIdle != "" && e.Kind != kube.Namespaces.GroupKind() {
		idleErr = fmt.Errorf("%smaxIdle is for Namespaces; use maxAge", e.prefix)
	}
	var noticeErr error
	e.Age.Notice, noticeErr = duration.Field(e.prefix+"notice", e.spec.Notice, e.defaultNotice(shortest))
	if noticeErr == nil && e.Age.Notice < time.Second {
		noticeErr = fmt.Errorf("%snotice must be at least 1s, since nothing goes unannounced", e.prefix)
	}
	return errors.Join(ageErr, idleErr, noticeErr)
}

func (e *Entry) defaultNotice(maxAge time.Duration) time.Duration {
	if kinds.Of(e.Kind).HoldsData && maxAge >= time.Second {
		return maxAge
	}
	return min(max(maxAge/4, shortestNotice), longestNotice).Truncate(time.Second)
}

// clusterScopedKinds are those that people most often try. Discovery refuses the rest, but only in a cluster.
var clusterScopedKinds = []string{
	"Node", "PersistentVolume", "StorageClass.storage.k8s.io", "CustomResourceDefinition.apiextensions.k8s.io",
	"ClusterRole.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
}

// checkScope holds an entry to the one cluster-scoped kind, and to some of its objects.
func (e *Entry) checkScope() error {
	if slices.Contains(clusterScopedKinds, e.Kind.String()) {
		return fmt.Errorf("%skind: %s is cluster-scoped, and of those only Namespace can expire", e.prefix, e.Kind.Kind)
	}
	if !kinds.Of(e.Kind).Resource.ClusterScoped {
		return nil
	}
	if !policy.IsClusterWide(e.Policy) {
		return fmt.Errorf("%skind: only a ClusterCleanupPolicy may name %s", e.prefix, e.Kind.Kind)
	}
	namespaces, _ := policy.Selector("", e.Policy.Spec.NamespaceSelector)
	if !namespaces.Empty() || !e.filter.matchesAll() || !e.Policy.filter.matchesAll() || e.Age.MaxAge == nil && e.Age.MaxIdle == nil {
		return nil
	}
	field := "maxAge"
	if e.Age.MaxAge == nil {
		field = "maxIdle"
	}
	return fmt.Errorf("%s%s would take every Namespace; add a selector that is not empty, or a namePattern", e.prefix, field)
}

func (e *Entry) matches(name string, set labels.Set) bool {
	return e.Policy.filter.matches(name, set) && e.filter.matches(name, set)
}

// Takes reports whether the entry is about an object in that namespace, whatever its state and annotations.
func (e *Entry) Takes(kind schema.GroupKind, object metav1.Object, namespace string, all policy.NamespaceLabels) bool {
	return e.Kind == kind && e.Policy.Reach.Includes(namespace, all) && e.matches(object.GetName(), object.GetLabels())
}

// endOf returns how an object has ended, as this entry sees it.
func (e *Entry) endOf(o *kinds.Object) *kinds.Ending {
	if e.outcome != nil {
		return new(e.outcome.EndOf(o.Fields))
	}
	return &o.End
}

// name is for messages.
func (e *Entry) name() string {
	return cmp.Or(strings.TrimSuffix(e.prefix, "."), "the policy")
}

// NeedsOf returns what entries of one kind need of its objects.
func NeedsOf(entries []*Entry) (needed kinds.Needs) {
	for _, e := range entries {
		needed.Labels = needed.Labels || e.spec.Selector != nil || e.Policy.Spec.Selector != nil
		needed.Unfinished = needed.Unfinished || e.Age != nil
		needed.Deploys = needed.Deploys || e.Age != nil && e.Age.MaxIdle != nil && e.Kind == kube.Namespaces.GroupKind()
		needed.Endings = needed.Endings || e.Age == nil
		needed.Status = needed.Status || e.outcome != nil
		needed.AllFields = needed.AllFields || e.outcome != nil && !e.outcome.NeedsOnlyStatus()
	}
	return needed
}
