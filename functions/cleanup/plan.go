package cleanup

import (
	"errors"
	"fmt"
	"path"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/labels"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/duration"
	"upkeep.dev/upkeep/internal/policy"
)

// A plan is a policy made ready for deciding.
type plan struct {
	*v1alpha1.CleanupPolicy
	selector          labels.Selector
	succeeded, failed *expiry // nil where the policy does not name the outcome
	invalid           error
}

type expiry struct{ ttl time.Duration }

func newPlan(c *v1alpha1.CleanupPolicy) *plan {
	p := &plan{CleanupPolicy: c}
	var errs [4]error
	p.selector, errs[0] = policy.Selector("selector", c.Spec.Selector)
	p.succeeded, errs[1] = readExpiry("succeeded", c.Spec.Succeeded)
	p.failed, errs[2] = readExpiry("failed", c.Spec.Failed)
	if _, err := path.Match(c.Spec.NamePattern, ""); err != nil {
		errs[3] = fmt.Errorf("namePattern %q is not a glob; use *, ? and [a-z]", c.Spec.NamePattern)
	}
	p.invalid = errors.Join(errs[:]...)
	return p
}

func readExpiry(field string, spec *v1alpha1.Expiry) (*expiry, error) {
	if spec == nil {
		return nil, nil
	}
	ttl, err := duration.Field(field+".ttl", spec.TTL, 0)
	return &expiry{ttl}, err
}

// matches takes a selector or pattern that cannot be read to match all, so that an invalid policy keeps all it might mean.
func (p *plan) matches(j *batchv1.Job) bool {
	named, err := path.Match(p.Spec.NamePattern, j.Name)
	return j.Namespace == p.Namespace && (named || err != nil || p.Spec.NamePattern == "") && p.selector.Matches(labels.Set(j.Labels))
}

func (p *plan) expiryOf(j *job) *expiry {
	if j.failed {
		return p.failed
	}
	return p.succeeded
}
