package validate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	sigsjson "sigs.k8s.io/json"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/clusterwide"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

// A check finds what a schema cannot, such as a bad schedule, zone or selector. Each line of its error is a fault.
type check func(*manifest.Object) error

var checksByKind = map[kube.Resource][]check{
	policy.ScaleSchedules:         {typed(rules.Validate), typed(validateTargets), typed(withinLimits[*policy.Scale])},
	policy.ClusterScaleSchedules:  {typed(rules.Validate), typed(validateTargets), typed(withinLimits[*policy.Scale])},
	policy.CleanupPolicies:        {typed(verdict.Validate), typed(validateResources), typed(withinLimits[*policy.Cleanup])},
	policy.ClusterCleanupPolicies: {typed(verdict.Validate), typed(validateResources), typed(withinLimits[*policy.Cleanup])},
	policy.BackupSchedules:        {typed(run.Validate), typed(validateJobTemplates), typed(withinLimits[*v1alpha1.BackupSchedule])},
	policy.ClusterBackupSchedules: {
		typed(clusterwide.Validate), typed(validateJobTemplates), typed(withinLimits[*v1alpha1.ClusterBackupSchedule]),
	},
	policy.MemberClusters:   {typed(validateMemberCluster), typed(withinLimits[*v1alpha1.MemberCluster])},
	policy.Overrides:        {typed(override.Validate)},
	policy.ClusterOverrides: {typed(override.Validate)},
	policy.Calendars:        {typed(policy.ValidateCalendar)},
	kube.Jobs:               {typed(spread.Validate)},
}

// typed makes a check that decodes the object into the type which validate takes.
func typed[T any](validate func(*T) error) check {
	return func(object *manifest.Object) error {
		decoded := new(T)
		if err := object.Into(decoded); err != nil {
			return err
		}
		return validate(decoded)
	}
}

func runChecks(object *manifest.Object, resource kube.Resource) []string {
	object = withoutStatus(object)
	data, _ := object.MarshalJSON() // it came from JSON
	if err := policy.CheckQuantities(data); err != nil {
		return []string{err.Error()}
	}
	var faults []string
	for _, check := range checksByKind[resource] {
		if err := check(object); err != nil {
			faults = append(faults, strings.Split(err.Error(), "\n")...)
		}
	}
	return faults
}

func withinLimits[P policy.Policy](p P) error {
	if past := policy.PastLimits(p); len(past) > 0 {
		return errors.New(strings.Join(past, "\n"))
	}
	return nil
}

func validateMemberCluster(member *v1alpha1.MemberCluster) error {
	_, err := policy.NewReach(member, member.Spec.Reach, nil)
	return err
}

// validateJobTemplates finds the typos that would otherwise show only at the first slot, or the first drill.
func validateJobTemplates(backupSchedule *v1alpha1.BackupSchedule) error {
	errs := []error{validateJobTemplate("spec.template.spec", backupSchedule.Spec.Template)}
	parsed := run.Parse(backupSchedule, policy.Followed{})
	if parsed.Hooks != nil {
		for _, hook := range parsed.Hooks.Steps() {
			errs = append(errs, validateJobTemplate("spec.hooks."+hook.Name, hook.Template))
		}
	}
	if parsed.Drill != nil {
		for i, step := range parsed.Drill.Steps {
			// A variable may stand where a quantity has to.
			step.Template.Spec.Raw, _ = json.Marshal(step.Sample(backupSchedule).Object["spec"])
			errs = append(errs, validateJobTemplate(fmt.Sprintf("spec.drill.steps[%d].template.spec", i), step.Template))
		}
	}
	return errors.Join(errs...)
}

func validateJobTemplate(field string, template v1alpha1.BackupTemplate) error {
	templateType := metav1.TypeMeta{APIVersion: template.APIVersion, Kind: template.Kind}
	if templateType != kube.Jobs.TypeMeta() || len(template.Spec.Raw) == 0 {
		return nil
	}
	unknownFields, err := sigsjson.UnmarshalStrict(template.Spec.Raw, new(batchv1.JobSpec))
	if len(unknownFields) > 0 {
		err = unknownFields[0]
	}
	if err != nil {
		return fmt.Errorf("%s is not a Job's: %w", field, err)
	}
	return nil
}
