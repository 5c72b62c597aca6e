// Package drill says what a restore drill does next. It has no Kubernetes client, and never reads the clock.
//
// A drill is a chain of steps, which package step creates once each and deletes in the end.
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
	"upkeep.dev/upkeep/functions/backup/step"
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
	// IsTogether says that one drill restores all the snapshots of a slot.
	IsTogether bool

	timeout time.Duration
	hash    string
}

// A Step is one of a drill's.
type Step struct {
	step.Step
	outcome *v1alpha1.BackupOutcome
	kind    stepKind
}

// Parse reads a drill by its schedule's zone and excluded days. Each line of the error is a fault.
func Parse(spec *v1alpha1.Drill, isOfGroups bool, options schedule.Options) (*Drill, error) {
	d := &Drill{hash: policy.Hash(spec), IsTogether: spec.Together || isOfGroups}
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
		s, faults := parseStep(stepSpec)
		if slices.ContainsFunc(d.Steps, func(earlier Step) bool { return earlier.Name == s.Name }) {
			faults = append(faults, errors.New("an earlier step has that name"))
		}
		if s.kind.restoresOneSnapshot && i == len(spec.Steps)-1 {
			faults = append(faults, fmt.Errorf("a %s proves nothing by existing; add a step that uses it", s.Template.Kind))
		}
		if d.IsTogether && !s.kind.restoresOneSnapshot && s.Uses(pvcVariable, sizeVariable) {
			faults = append(faults, fmt.Errorf("it is made once for all PVCs together, so it has no %s or %s", pvcVariable, sizeVariable))
		}
		for _, fault := range faults {
			errs = append(errs, fmt.Errorf("drill.steps[%d] %q: %w", i, s.Name, fault))
		}
		d.Steps = append(d.Steps, s)
	}
	return d, errors.Join(errs...)
}

func parseStep(spec v1alpha1.DrillStep) (Step, []error) {
	name := schema.FromAPIVersionAndKind(spec.Template.APIVersion, spec.Template.Kind).GroupKind()
	row, isBuiltIn := kinds[name]
	s := Step{Step: step.Step{Name: spec.Name, Template: spec.Template, Prepare: row.prepare}, outcome: spec.Outcome, kind: row}
	faults := s.CheckText(variables("", Backup{}))
	switch {
	case name.Group == v1alpha1.GroupVersion.Group:
		faults = append(faults, errors.New("a step may not be one of Upkeep's own kinds"))
	case spec.Outcome != nil:
		faults = append(faults, s.parseOutcome())
	case !isBuiltIn:
		faults = append(faults, fmt.Errorf("kind %s is not built in; set outcome to say when the step has succeeded", name))
	}
	if row.check != nil {
		faults = append(faults, row.check(s)...)
	}
	return s, slices.DeleteFunc(faults, func(err error) bool { return err == nil })
}

func (s *Step) parseOutcome() (err error) {
	if s.kind.restoresOneSnapshot {
		return fmt.Errorf("a %s succeeds by existing, since it may stay Pending until a pod uses it; remove outcome", s.Template.Kind)
	}
	s.kind.succeeded, err = fieldpath.ParseMatch("outcome.succeeded", s.outcome.Succeeded)
	if err == nil && s.outcome.Failed != nil {
		s.kind.failed, err = fieldpath.ParseMatch("outcome.failed", *s.outcome.Failed)
	}
	if s.kind.cause == "" {
		s.kind.cause = s.kind.succeeded.Field
	}
	return err
}

// Advice says what the drill's author should know.
func (d *Drill) Advice() []string {
	var advice []string
	if !slices.ContainsFunc(d.Steps, func(s Step) bool { return s.Uses(step.BackupVariable, backupIDVariable) }) {
		advice = append(advice,
			"drill: no step has $(UPKEEP_BACKUP) or $(UPKEEP_BACKUP_ID), so it may not check the backup at all")
	}
	if slices.ContainsFunc(d.Steps, func(s Step) bool { return s.kind.leaves != nil }) {
		advice = append(advice, "drill: Velero leaves the namespaces that a drill restores into, named in status.drill.run.left; "+
			"have a ClusterCleanupPolicy remove them, as in examples/backup/velero.yaml")
	}
	return advice
}
