package cleanup

import (
	"errors"
	"fmt"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// Policy holds either kind of cleanup policy: the cluster kind's fields include the other's.
type Policy = v1alpha1.ClusterCleanupPolicy

var policyKinds = []kube.Resource{policy.CleanupPolicies, policy.ClusterCleanupPolicies}

// A plan is a policy made ready for deciding, and then what a pass found for it.
type plan struct {
	*Policy
	selector labels.Selector
	reach    policy.Reach
	expiries [2]*expiry // by outcome; nil where the policy does not name it
	invalid  error

	peer  bool // it has a say, but the pass was not asked to do its work
	whole bool // the pass has seen all of its Jobs
	tally tally
}

type expiry struct {
	ttl      time.Duration
	keepLast int
}

// Validate returns what the function would find wrong with a policy's spec.
func Validate(c *Policy) error { return newPlan(c, "").invalid }

func newPlan(c *Policy, home string) *plan {
	p := &plan{Policy: c}
	errs := [6]error{kube.Unreadable(c)}
	p.selector, errs[1] = policy.Selector("selector", c.Spec.Selector)
	p.reach, errs[2] = policy.NewReach(c, c.Spec.Reach, home)
	p.expiries[succeeded], errs[3] = readExpiry("succeeded", c.Spec.Succeeded)
	p.expiries[failed], errs[4] = readExpiry("failed", c.Spec.Failed)
	if _, err := path.Match(c.Spec.NamePattern, ""); err != nil {
		errs[5] = fmt.Errorf("namePattern %q is not a glob; use *, ? and [a-z]", c.Spec.NamePattern)
	}
	p.invalid = errors.Join(errs[:]...)
	return p
}

func readExpiry(field string, spec *v1alpha1.Expiry) (*expiry, error) {
	if spec == nil {
		return nil, nil
	}
	ttl, err := duration.Field(field+".ttl", spec.TTL, 0)
	return &expiry{ttl, int(ptr.Deref(spec.KeepLast, 0))}, err
}

// matches takes a selector or pattern that cannot be read to match all, so that an invalid policy keeps all it might mean.
func (p *plan) matches(name string, set labels.Set) bool {
	named, err := path.Match(p.Spec.NamePattern, name)
	return (named || err != nil || p.Spec.NamePattern == "") && p.selector.Matches(set)
}

func (p *plan) String() string { return policy.Ref(p).String() }
