package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
)

type cronHPAJob struct {
	Name       string `json:"name"`
	Schedule   string `json:"schedule"`
	TargetSize *int32 `json:"targetSize"`
	RunOnce    bool   `json:"runOnce"`
}

func cronHPA(c *conversion) (policy.Policy, error) {
	var old struct {
		Target       autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
		ExcludeDates []string                                  `json:"excludeDates"`
		Jobs         []cronHPAJob                              `json:"jobs"`
	}
	if err := c.spec(&old); err != nil {
		return nil, err
	}
	s := &v1alpha1.ScaleSchedule{TypeMeta: policy.ScaleSchedules.TypeMeta()}
	s.Spec.TimeZone, s.Spec.Targets = c.zone, []v1alpha1.Target{c.target(old.Target)}
	for _, text := range old.ExcludeDates {
		words := secondsFirst(text)
		if _, err := schedule.ParseDays([]string{strings.Join(words, " ")}); err != nil || len(words) != 6 {
			c.warn("excludeDates entry %q is left out: it is not a cron expression with seconds first", text)
			continue
		}
		if err := sameDays(words); err != nil {
			return nil, fmt.Errorf("excludeDates entry %q: %w", text, err)
		}
		if !slices.Equal(words[:3], []string{"*", "*", "*"}) {
			if isAny(words[3]) && isAny(words[4]) && isAny(words[5]) {
				return nil, fmt.Errorf("excludeDates entry %q would drop every day, since Upkeep excludes only whole days; put the hours in the schedules", text)
			}
			c.warn("excludeDates entry %q now drops the whole day, not only the slots before its time", text)
		}
		s.Spec.ExcludeDates = append(s.Spec.ExcludeDates, strings.Join(words, " "))
	}
	for i, job := range old.Jobs {
		if job.TargetSize == nil {
			return nil, fmt.Errorf("job %q has no targetSize", job.Name)
		}
		if job.RunOnce && c.hasRun(job.Name) {
			c.warn("job %q is left out: it has runOnce, and has run", job.Name)
			continue
		}
		if err := sameDays(secondsFirst(job.Schedule)); err != nil {
			return nil, fmt.Errorf("job %q: %w", job.Name, err)
		}
		rule := v1alpha1.ScaleRule{Name: job.Name, Replicas: job.TargetSize, Once: job.RunOnce}
		rule.Schedule = c.jobSchedule(job)
		if job.Name == "" || len(job.Name) > 63 || slices.ContainsFunc(old.Jobs[:i], func(other cronHPAJob) bool { return other.Name == job.Name }) {
			rule.Name = fmt.Sprintf("%.55s-%d", cmp.Or(job.Name, "job"), i+1)
			c.warn("job %q is now rule %q, since each needs a short name of its own", job.Name, rule.Name)
		}
		s.Spec.Rules = append(s.Spec.Rules, rule)
	}
	return s, nil
}

// secondsFirst adds the weekday that CronHPA lets users leave out: its five fields start with seconds.
func secondsFirst(text string) []string {
	words := tidy(text)
	if len(words) == 5 && !strings.HasPrefix(words[0], "@") {
		return append(words, "*")
	}
	return words
}

func (c *conversion) jobSchedule(job cronHPAJob) string {
	words := secondsFirst(job.Schedule)
	text := strings.Join(words, " ")
	zone, _ := schedule.Zone(c.zone) // the command has checked it
	switch slots, err := schedule.Parse(text, schedule.Options{Zone: zone, Created: c.now}); {
	case err != nil: // which validation reports
	case len(words) > len(tidy(job.Schedule)):
		c.warn("job %q: CronHPA reads %q with seconds first, so it is now %q; check it with `upkeep plan`", job.Name, job.Schedule, text)
	case words[0] == "@every":
		c.warn("job %q: @every now counts from the policy's creation", job.Name)
	case slots.Next(c.now).IsZero():
		c.warn("job %q: its date has passed, so it will not run; CronHPA ignores the year", job.Name)
	}
	return text
}

// sameDays refuses day fields that would pick other days here.
func sameDays(words []string) error {
	if len(words) == 6 && (strings.HasPrefix(words[3], "*/") && !isAny(words[5]) || strings.HasPrefix(words[5], "*/") && !isAny(words[3])) {
		return errors.New("with a step in a day field, CronHPA needs both day fields to match, and Upkeep either; use only one of them")
	}
	return nil
}

func isAny(field string) bool { return field == "*" || field == "?" }

func (c *conversion) target(old autoscalingv2.CrossVersionObjectReference) v1alpha1.Target {
	t := v1alpha1.Target{APIVersion: old.APIVersion, Kind: old.Kind, Name: old.Name}
	switch group, _, _ := strings.Cut(old.APIVersion, "/"); group {
	case "apps", "extensions":
		t.APIVersion = "apps/v1"
	case kube.Autoscalers.Group:
		t.APIVersion = kube.Autoscalers.TypeMeta().APIVersion
		c.warn("each rule now sets the autoscaler's minimum, whatever its size is then")
		return t
	}
	if t.APIVersion != "apps/v1" || t.Kind != kube.Deployments.Kind && t.Kind != kube.StatefulSets.Kind {
		c.warn(`Upkeep needs a grant for kind %s; see "Custom resources" in docs/scale.md`, t.Kind)
	}
	return t
}

func (c *conversion) hasRun(job string) bool {
	var old struct {
		Status struct {
			Conditions []struct {
				Name  string `json:"name"`
				State string `json:"state"`
			} `json:"conditions"`
		} `json:"status"`
	}
	_ = c.source.Into(&old) // without a status, nothing has run
	for _, condition := range old.Status.Conditions {
		if condition.Name == job && condition.State == "Succeed" {
			return true
		}
	}
	return false
}
