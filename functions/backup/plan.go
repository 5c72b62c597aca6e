package backup

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// maxClaims bounds the status, which names the claims that are pending.
const maxClaims = 1000

// A plan is a schedule made ready for deciding, with what a pass has seen for it.
type plan struct {
	*v1alpha1.BackupSchedule
	kind      kind
	slots     *policy.Timing
	claims    labels.Selector
	retention retention
	invalid   error

	deadline, timeout, freshWithin time.Duration

	resource kube.Resource
	cluster  string    // its identity, for a shared kind
	volumes  []volume  // what each slot backs up
	backups  []*backup // newest first
	// unseen says why the backups could not be read; unmet, what else is missing.
	unseen, unmet *policy.Health
}

// A volume is a claim. A schedule without claimSelector has one, with no name.
type volume struct {
	name    string
	created time.Time
}

// Validate returns what the function would find wrong with a schedule's spec.
func Validate(s *v1alpha1.BackupSchedule) error { return newPlan(s).invalid }

func newPlan(s *v1alpha1.BackupSchedule) *plan {
	p, spec := &plan{BackupSchedule: s, volumes: []volume{{}}}, &s.Spec
	timings, err := policy.BackupTimings(s)
	if p.invalid = err; err != nil {
		return p
	}
	p.slots = timings[0]
	var errs [8]error
	p.kind, errs[0] = kindOf(spec)
	p.claims, errs[1] = policy.Selector("claimSelector", spec.ClaimSelector)
	p.deadline, errs[2] = positive("startingDeadline", spec.StartingDeadline, 0)
	p.timeout, errs[3] = positive("timeout", spec.Timeout, duration.Day)
	p.freshWithin, errs[4] = positive("freshWithin", spec.FreshWithin, 0)
	p.retention, errs[5] = newRetention(spec)
	errs[6] = checkMetadata(spec.Template.Metadata)
	if p.kind.shared {
		errs[7] = checkVeleroTTL(p.templateSpec())
	}
	if p.kind.base != "" {
		p.retention.bases = map[string]string{p.kind.base.text(map[string]any{"spec": p.templateSpec()}): "the template"}
	}
	p.invalid = errors.Join(errs[:]...)
	return p
}

func positive(name string, text v1alpha1.Duration, unset time.Duration) (time.Duration, error) {
	d, err := duration.Field(name, text, unset)
	if err == nil && text != "" && d < time.Second {
		err = fmt.Errorf("%s is %s; make it at least 1s, or remove it", name, text)
	}
	return d.Truncate(time.Second), err
}

func checkMetadata(m v1alpha1.TemplateMetadata) error {
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(m.Labels[key])...); len(faults) > 0 {
			return fmt.Errorf("template.metadata.labels[%q]: %s", key, faults[0])
		}
	}
	return nil
}

// templateSpec returns a copy that may be edited.
func (p *plan) templateSpec() map[string]any {
	var spec map[string]any
	if _ = kjson.Unmarshal(p.Spec.Template.Spec.Raw, &spec); spec == nil { // the schema holds it to an object
		spec = map[string]any{}
	}
	return spec
}

// runNow returns the time in the annotation, unless it has been taken.
func (p *plan) runNow() (time.Time, error) {
	text, ok := p.Annotations[v1alpha1.AnnotationRunNow]
	at, err := time.Parse(time.RFC3339, text)
	if ok && err != nil {
		return time.Time{}, fmt.Errorf("annotation %s is not a time like 2027-01-09T14:00:00Z, so it starts no backup", v1alpha1.AnnotationRunNow)
	}
	if at = at.Truncate(time.Second).UTC(); !at.After(instant.OrZero(p.Status.LastRunNow)) {
		return time.Time{}, nil
	}
	return at, nil
}
