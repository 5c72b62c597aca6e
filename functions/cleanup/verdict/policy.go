package verdict

import (
	"errors"
	"fmt"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A Policy is a CleanupPolicy or a ClusterCleanupPolicy, made ready for deciding.
type Policy struct {
	*policy.Cleanup
	// Entries are that for Jobs, if the policy has succeeded or failed, and then its resources.
	Entries []*Entry
	// Invalid says why the policy deletes nothing until it is fixed.
	Invalid error

	filter filter
	Reach  policy.Reach
}

// Validate returns what the function would find wrong with a policy's spec.
func Validate(c *policy.Cleanup) error {
	return Parse(policy.Stored[policy.Cleanup]{Object: c}, nil).Invalid
}

// Parse reads a policy. One that is invalid matches all that it might mean, and keeps it.
func Parse(stored policy.Stored[policy.Cleanup], ownNamespaces []string) *Policy {
	p := &Policy{Cleanup: stored.Object}
	var filterErr, reachErr error
	p.filter, filterErr = parseFilter("", p.Spec.Selector, p.Spec.NamePattern)
	p.Reach, reachErr = policy.NewReach(p, p.Spec.Reach, ownNamespaces)
	errs := []error{stored.SpecErr, filterErr, reachErr}

	if p.Spec.Succeeded != nil || p.Spec.Failed != nil || len(p.Spec.Resources) == 0 {
		jobs := kube.Jobs.TypeMeta()
		errs = append(errs, p.addEntry("", v1alpha1.CleanupResource{
			APIVersion: jobs.APIVersion, Kind: jobs.Kind, Succeeded: p.Spec.Succeeded, Failed: p.Spec.Failed,
		}))
	}
	for i, spec := range p.Spec.Resources {
		errs = append(errs, p.addEntry(fmt.Sprintf("resources[%d].", i), spec))
	}
	p.Invalid = errors.Join(errs...)
	return p
}

func (p *Policy) String() string {
	return policy.Ref(p).String()
}

// A filter is a selector and a namePattern.
type filter struct {
	selector labels.Selector
	pattern  string
}

func parseFilter(prefix string, selector *metav1.LabelSelector, pattern string) (filter, error) {
	parsed, err := policy.Selector(prefix+"selector", selector)
	if _, patternErr := path.Match(pattern, ""); patternErr != nil {
		err = errors.Join(err, fmt.Errorf("%snamePattern %q is not a glob; use *, ? and [a-z]", prefix, pattern))
	}
	return filter{selector: parsed, pattern: pattern}, err
}

func (f filter) matches(name string, set labels.Set) bool {
	if f.pattern != "" {
		if matched, err := path.Match(f.pattern, name); !matched && err == nil {
			return false
		}
	}
	return f.selector.Matches(set)
}

func (f filter) matchesAll() bool {
	return f.selector.Empty() && strings.Trim(f.pattern, "*") == ""
}

// EntriesOf returns the entries of all the policies.
func EntriesOf(policies []*Policy) []*Entry {
	var entries []*Entry
	for _, p := range policies {
		entries = append(entries, p.Entries...)
	}
	return entries
}
