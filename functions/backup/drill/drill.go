// Package drill says what a restore drill does next. It has no Kubernetes client, and never reads the clock.
//
// A drill is recorded in its schedule's status, and each step is claimed there before it is created. Only the copy
// whose claim was stored creates the step, so it is made once. And the status names all that may exist, so
// whichever copy comes next can delete it, whatever has crashed and however the spec has changed.
//
// Its exports serve the upkeep binary, and are no API for other programs.
package drill

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

const defaultTimeout = time.Hour

// A Drill is a schedule's spec.drill, made ready for deciding.
type Drill struct {
	// Slots is nil for a drill that follows every success.
	Slots *schedule.Schedule
	Steps []Step

	timeout time.Duration
	hash    string
}

// A Step is one of a drill's.
type Step struct {
	v1alpha1.DrillStep
	kind stepKind
}

// Parse reads a drill by its schedule's zone and excluded days. Each line of the error is a fault.
func Parse(spec *v1alpha1.Drill, options schedule.Options) (*Drill, error) {
	d := &Drill{hash: policy.Hash(spec)}
	var errs []error
	var err error
	if spec.Schedule != "" {
		if d.Slots, err = schedule.Parse(spec.Schedule, options); err != nil {
			errs = append(errs, fmt.Errorf("drill: %w", err))
		}
	}
	if d.timeout, err = duration.Field("drill.timeout", spec.Timeout, defaultTimeout); err == nil && d.timeout < time.Second {
		err = errors.New("drill.timeout must be at least 1s")
	}
	errs = append(errs, err)

	for i, stepSpec := range spec.Steps {
		step, faults := parseStep(stepSpec)
		if slices.ContainsFunc(d.Steps, func(earlier Step) bool { return earlier.Name == step.Name }) {
			faults = append(faults, errors.New("an earlier step has that name"))
		}
		if step.kind.succeedsByExisting && i == len(spec.Steps)-1 {
			faults = append(faults, fmt.Errorf("a %s proves nothing by existing; add a step that uses it", step.Template.Kind))
		}
		for _, fault := range faults {
			errs = append(errs, fmt.Errorf("drill.steps[%d] %q: %w", i, step.Name, fault))
		}
		d.Steps = append(d.Steps, step)
	}
	return d, errors.Join(errs...)
}

func parseStep(spec v1alpha1.DrillStep) (Step, []error) {
	step := Step{DrillStep: spec}
	name := schema.FromAPIVersionAndKind(spec.Template.APIVersion, spec.Template.Kind).GroupKind()
	row, isBuiltIn := kinds[name]
	step.kind = row
	faults := step.checkText()
	switch {
	case name.Group == v1alpha1.GroupVersion.Group:
		faults = append(faults, errors.New("a step may not be one of Upkeep's own kinds"))
	case spec.Outcome != nil:
		faults = append(faults, step.parseOutcome())
	case !isBuiltIn:
		faults = append(faults, fmt.Errorf("kind %s is not built in; set outcome to say when the step has succeeded", name))
	}
	if row.check != nil {
		faults = append(faults, row.check(step)...)
	}
	return step, slices.DeleteFunc(faults, func(err error) bool { return err == nil })
}

func (s *Step) parseOutcome() (err error) {
	if s.kind.succeedsByExisting {
		return fmt.Errorf("a %s succeeds by existing, since it may stay Pending until a pod uses it; remove outcome", s.Template.Kind)
	}
	s.kind.succeeded, err = fieldpath.ParseMatch("outcome.succeeded", s.Outcome.Succeeded)
	if err == nil && s.Outcome.Failed != nil {
		s.kind.failed, err = fieldpath.ParseMatch("outcome.failed", *s.Outcome.Failed)
	}
	if s.kind.cause == "" {
		s.kind.cause = s.kind.succeeded.Field
	}
	return err
}

// Advice says what the drill's author should know.
func (d *Drill) Advice() []string {
	var advice []string
	if !slices.ContainsFunc(d.Steps, Step.usesTheBackup) {
		advice = append(advice,
			"drill: no step has $(UPKEEP_BACKUP) or $(UPKEEP_BACKUP_ID), so it may not check the backup at all")
	}
	if slices.ContainsFunc(d.Steps, func(s Step) bool { return s.kind.leaves != nil }) {
		advice = append(advice, "drill: Velero leaves the namespaces that a drill restores into, named in status.drill.run.left; "+
			"have a ClusterCleanupPolicy remove them, as in examples/backup/velero.yaml")
	}
	return advice
}
