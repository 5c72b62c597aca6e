package cleanup

import (
	"errors"
	"fmt"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A Policy is a CleanupPolicy or a ClusterCleanupPolicy, made ready for deciding.
type Policy struct {
	*policy.Cleanup
	// Expiries has an entry for each outcome that the policy names.
	Expiries map[Outcome]Expiry
	// Invalid says why the policy deletes nothing until it is mended.
	Invalid error

	selector labels.Selector
	reach    policy.Reach
	// isPeer marks a policy outside the pass's scope. It can keep a Job, but its deletions are left to its own pass.
	isPeer bool
}

// Expiry says how long Jobs of one outcome stay.
type Expiry struct {
	TTL      time.Duration
	KeepLast int
}

// Validate returns what the function would find wrong with a policy's spec.
func Validate(c *policy.Cleanup) error {
	return Parse(policy.Stored[policy.Cleanup]{Object: c}, nil).Invalid
}

// Parse reads a policy. One that is invalid matches all that it might mean, and keeps it.
func Parse(stored policy.Stored[policy.Cleanup], ownNamespaces []string) *Policy {
	p := &Policy{Cleanup: stored.Object, Expiries: map[Outcome]Expiry{}}
	var selectorErr, reachErr error
	p.selector, selectorErr = policy.Selector("selector", p.Spec.Selector)
	p.reach, reachErr = policy.NewReach(p, p.Spec.Reach, ownNamespaces)
	p.Invalid = errors.Join(
		stored.SpecErr,
		selectorErr,
		reachErr,
		p.addExpiry(Succeeded, p.Spec.Succeeded),
		p.addExpiry(Failed, p.Spec.Failed),
		checkPattern(p.Spec.NamePattern),
	)
	return p
}

func (p *Policy) addExpiry(outcome Outcome, spec *v1alpha1.Expiry) error {
	if spec == nil {
		return nil
	}
	ttl, err := duration.Field(outcome.String()+".ttl", spec.TTL, 0)
	p.Expiries[outcome] = Expiry{TTL: ttl, KeepLast: int(ptr.Deref(spec.KeepLast, 0))}
	return err
}

func checkPattern(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil {
		return fmt.Errorf("namePattern %q is not a glob; use *, ? and [a-z]", pattern)
	}
	return nil
}

func (p *Policy) matches(name string, set labels.Set) bool {
	if pattern := p.Spec.NamePattern; pattern != "" {
		if matched, err := path.Match(pattern, name); !matched && err == nil {
			return false
		}
	}
	return p.selector.Matches(set)
}

func (p *Policy) String() string {
	return policy.Ref(p).String()
}
