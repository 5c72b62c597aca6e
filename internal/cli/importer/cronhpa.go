package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
)

// maxRuleName is the length of the longest name that the schema allows for a rule.
const maxRuleName = 63

type cronHPASpec struct {
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	ExcludeDates   []string                                  `json:"excludeDates"`
	Jobs           []cronHPAJob                              `json:"jobs"`
}

type cronHPAJob struct {
	Name       string `json:"name"`
	Schedule   string `json:"schedule"`
	TargetSize *int32 `json:"targetSize"`
	RunOnce    bool   `json:"runOnce"`
}

type cronHPAStatus struct {
	Conditions []cronHPACondition `json:"conditions"`
}

type cronHPACondition struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

func convertCronHPA(c *conversion) (policy.Policy, error) {
	var old cronHPASpec
	if err := c.decodeSpec(&old); err != nil {
		return nil, err
	}
	if c.Zone == "" {
		return nil, errors.New("give --time-zone: CronHPA goes by its controller's zone, which ships as Asia/Shanghai")
	}
	target := c.convertTarget(old.ScaleTargetRef)
	excludeDates, err := c.convertExcludeDates(old.ExcludeDates)
	if err != nil {
		return nil, err
	}
	rules, err := c.convertJobs(old.Jobs)
	if err != nil {
		return nil, err
	}

	converted := &v1alpha1.ScaleSchedule{TypeMeta: policy.ScaleSchedules.TypeMeta()}
	converted.Spec.TimeZone = c.Zone
	converted.Spec.Targets = []v1alpha1.Target{target}
	converted.Spec.ExcludeDates = excludeDates
	converted.Spec.Rules = rules
	c.meaning = meaning{times: func(from, until time.Time) ([]time.Time, error) { return c.timesOfCronHPA(old, from, until) }}
	return converted, nil
}

// timesOfCronHPA returns when some job runs. CronHPA skips one if an entry of excludeDates has a later time on that day.
func (c *conversion) timesOfCronHPA(old cronHPASpec, from, until time.Time) (all []time.Time, _ error) {
	zone, _ := schedule.Zone(c.Zone) // the policy has been validated
	isExcluded := func(at time.Time) bool {
		return slices.ContainsFunc(old.ExcludeDates, func(entry string) bool {
			dates, err := secondsFirst.Parse("TZ=" + c.Zone + " " + entry)
			return err == nil && dates.Next(at).In(zone).Format(time.DateOnly) == at.In(zone).Format(time.DateOnly)
		})
	}
	for _, job := range old.Jobs {
		text := job.Schedule
		if date, err := time.Parse("@date "+time.DateTime, text); err == nil {
			text = date.Format("5 4 15 2 1 *") // it ignores the year
		}
		times, err := cronMeaning(secondsFirst, c.Zone, text).times(from, until)
		if err != nil {
			return nil, err
		}
		if times = slices.DeleteFunc(times, isExcluded); job.RunOnce {
			times = times[:min(len(times), 1)]
		}
		if !job.RunOnce || !c.hasRun(job) {
			all = append(all, times...)
		}
	}
	slices.SortFunc(all, time.Time.Compare)
	return slices.CompactFunc(all, time.Time.Equal), nil
}

func (c *conversion) convertTarget(old autoscalingv2.CrossVersionObjectReference) v1alpha1.Target {
	target := v1alpha1.Target{APIVersion: old.APIVersion, Kind: old.Kind, Name: old.Name}
	group, _, _ := strings.Cut(old.APIVersion, "/")
	if group == kube.Autoscalers.Group {
		target.APIVersion = kube.Autoscalers.TypeMeta().APIVersion
		c.warn("each rule now sets the autoscaler's minimum, whatever its size is then")
		return target
	}

	isAppsGroup := group == "apps" || group == "extensions"
	if isAppsGroup {
		target.APIVersion = "apps/v1"
	}
	isUsualKind := target.Kind == kube.Deployments.Kind || target.Kind == kube.StatefulSets.Kind
	if !isAppsGroup || !isUsualKind {
		c.warn(`Upkeep needs a grant for kind %s; see "Custom resources" in docs/guides/further-kinds.md`, target.Kind)
	}
	return target
}

func (c *conversion) convertExcludeDates(entries []string) (v1alpha1.ExcludeDates, error) {
	var converted v1alpha1.ExcludeDates
	for _, entry := range entries {
		fields := secondsFirstFields(entry)
		expression := strings.Join(fields, " ")
		_, err := schedule.ParseDays([]string{expression})
		if err != nil || len(fields) != fieldCount {
			c.warn("excludeDates entry %q is left out: it is not a cron expression with seconds first", entry)
			continue
		}
		if err := checkDayFields(fields); err != nil {
			return nil, fmt.Errorf("excludeDates entry %q: %w", entry, err)
		}

		wholeDay := fields[secondField] == "*" && fields[minuteField] == "*" && fields[hourField] == "*"
		everyDay := isWildcard(fields[dayField]) && isWildcard(fields[monthField]) && isWildcard(fields[weekdayField])
		if !wholeDay && everyDay {
			return nil, fmt.Errorf("excludeDates entry %q would drop every day, "+
				"since Upkeep excludes only whole days; put the hours in the schedules", entry)
		}
		if !wholeDay {
			c.warn("excludeDates entry %q now drops the whole day, not only the slots before its time", entry)
		}
		converted = append(converted, expression)
	}
	return converted, nil
}

func (c *conversion) convertJobs(jobs []cronHPAJob) ([]v1alpha1.ScaleRule, error) {
	var rules []v1alpha1.ScaleRule
	for i, job := range jobs {
		if job.TargetSize == nil {
			return nil, fmt.Errorf("job %q has no targetSize", job.Name)
		}
		if job.RunOnce && c.hasRun(job) {
			c.warn("job %q is left out: it has runOnce, and has run", job.Name)
			continue
		}
		if err := checkDayFields(secondsFirstFields(job.Schedule)); err != nil {
			return nil, fmt.Errorf("job %q: %w", job.Name, err)
		}
		rule := v1alpha1.ScaleRule{Replicas: job.TargetSize, Once: job.RunOnce}
		rule.Schedule = c.ruleSchedule(job)
		rule.Name = c.ruleName(job, jobs[:i])
		rules = append(rules, rule)
	}
	return rules, nil
}

func (c *conversion) hasRun(job cronHPAJob) bool {
	var old struct {
		Status cronHPAStatus `json:"status"`
	}
	// A status that is missing or cannot be read shows no run, so the job is kept.
	_ = c.source.Into(&old)
	return slices.Contains(old.Status.Conditions, cronHPACondition{Name: job.Name, State: "Succeed"})
}

func (c *conversion) ruleName(job cronHPAJob, earlier []cronHPAJob) string {
	taken := slices.ContainsFunc(earlier, func(other cronHPAJob) bool { return other.Name == job.Name })
	usable := job.Name != "" && len(job.Name) <= maxRuleName
	if usable && !taken {
		return job.Name
	}
	position := len(earlier) + 1
	name := fmt.Sprintf("%.55s-%d", cmp.Or(job.Name, "job"), position)
	c.warn("job %q is now rule %q, since each needs a short name of its own", job.Name, name)
	return name
}

func (c *conversion) ruleSchedule(job cronHPAJob) string {
	fields := secondsFirstFields(job.Schedule)
	text := strings.Join(fields, " ")
	slots, err := c.parseSchedule(text, c.Zone)
	if err != nil {
		// The schedule is reported when the finished policy is validated.
		return text
	}
	weekdayAdded := len(fields) > len(cronFields(job.Schedule))
	switch {
	case weekdayAdded:
		c.warn("job %q: CronHPA reads %q with seconds first, so it is now %q; check it with `upkeep plan`",
			job.Name, job.Schedule, text)
	case fields[0] == "@every":
		c.warn("job %q: @every now counts from the policy's creation", job.Name)
	case slots.Next(c.Now).IsZero():
		c.warn("job %q: its date has passed, so it will not run; CronHPA ignores the year", job.Name)
	}
	return text
}
