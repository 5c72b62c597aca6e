package importer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	robfig "github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/intstr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

type sleepInfoSpec struct {
	// Weekdays is a number where someone has written one day without quotes.
	Weekdays            *intstr.IntOrString `json:"weekdays"`
	SleepAt             string              `json:"sleepAt"`
	WakeUpAt            string              `json:"wakeUpAt"`
	TimeZone            string              `json:"timeZone"`
	IncludeRef          []sleepFilter       `json:"includeRef"`
	ExcludeRef          []sleepFilter       `json:"excludeRef"`
	SuspendDeployments  *bool               `json:"suspendDeployments"`
	SuspendStatefulSets *bool               `json:"suspendStatefulSets"`
	SuspendCronJobs     bool                `json:"suspendCronJobs"`
	Patches             []sleepPatch        `json:"patches"`
}

func convertSleepInfo(c *conversion) (policy.Policy, error) {
	var old sleepInfoSpec
	if err := c.decodeSpec(&old); err != nil {
		return nil, err
	}
	if old.Weekdays == nil {
		return nil, errors.New("it has no weekdays")
	}
	converted := &v1alpha1.ScaleSchedule{TypeMeta: policy.ScaleSchedules.TypeMeta()}
	spec := &converted.Spec
	// kube-green documents UTC, whatever the zone of the other tools' controllers is.
	spec.TimeZone = cmp.Or(old.TimeZone, "UTC")
	spec.Rules = []v1alpha1.ScaleRule{{Name: "sleep", Replicas: new(int32(0))}}
	var sleepErr, wakeErr, targetsErr error
	spec.Rules[0].Schedule, sleepErr = sleepSchedule("sleepAt", old.SleepAt, old.Weekdays.String())
	if old.WakeUpAt != "" {
		spec.Rules = append(spec.Rules, v1alpha1.ScaleRule{Name: "wake", Restore: true})
		spec.Rules[1].Schedule, wakeErr = sleepSchedule("wakeUpAt", old.WakeUpAt, old.Weekdays.String())
	}
	spec.Targets, targetsErr = c.sleepTargets(old)
	if err := cmp.Or(sleepErr, wakeErr, targetsErr); err != nil {
		return nil, err
	}
	c.warnOfOtherSlots(spec)
	return converted, c.carryOverFromSecret(spec.Targets)
}

// sleepSchedule puts a time and the weekdays together as kube-green does.
func sleepSchedule(field, timeOfDay, weekdays string) (string, error) {
	hour, minute, _ := strings.Cut(timeOfDay, ":")
	text := strings.Join(cronFields(fmt.Sprintf("%s %s * * %s", minute, hour, weekdays)), " ")
	// The parser would panic on a bare "TZ=".
	if strings.Contains(text, "=") {
		text = ""
	}
	if _, err := robfig.ParseStandard(text); err != nil {
		return "", fmt.Errorf(`kube-green cannot read %s %q with weekdays %q; they are like "20:00" and "1-5"`, field, timeOfDay, weekdays)
	}
	return text, nil
}

// warnOfOtherSlots finds the two cases in which kube-green's slots have another effect than the same ones in Upkeep.
func (c *conversion) warnOfOtherSlots(spec *v1alpha1.ScaleScheduleSpec) {
	zone, err := schedule.Zone(spec.TimeZone)
	if err != nil {
		return // it is reported when the finished policy is validated
	}
	var all []*schedule.Schedule
	for _, rule := range spec.Rules {
		ours, err := c.parseSchedule(rule.Schedule, spec.TimeZone)
		if err != nil {
			return
		}
		all = append(all, ours)
		theirs, _ := robfig.ParseStandard(rule.Schedule) // sleepSchedule has tried it
		for _, change := range schedule.ClockChanges(zone, c.Now, c.Now.AddDate(1, 0, 0)) {
			if slotsDifferAround(change.At.In(zone), ours, theirs) {
				c.warn("rule %q: on %s the clocks skip or repeat its time; kube-green would too, and Upkeep acts once",
					rule.Name, change.At.In(zone).Format(time.DateOnly))
			}
		}
	}
	if len(all) == 2 && coincide(all[0], all[1], c.Now) {
		c.warn("where sleepAt and wakeUpAt fall on one minute, kube-green takes turns, and Upkeep wakes")
	}
}

func slotsDifferAround(change time.Time, ours *schedule.Schedule, theirs robfig.Schedule) bool {
	const margin = 3 * time.Hour
	for t := change.Add(-margin); t.Before(change.Add(margin)); t = theirs.Next(t) {
		if !ours.Next(t).Equal(theirs.Next(t)) {
			return ours.Next(t).Before(change.Add(margin)) || theirs.Next(t).Before(change.Add(margin))
		}
	}
	return false
}

func coincide(a, b *schedule.Schedule, now time.Time) bool {
	for slot := a.Next(now); slot.Before(now.Add(8 * duration.Day)); slot = a.Next(slot) {
		if b.Latest(slot).Equal(slot) {
			return true
		}
	}
	return false
}
