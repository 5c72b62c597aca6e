package importer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	robfig "github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/intstr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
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
	c.joinDriven(spec.Targets)
	// kube-green takes turns. With no wake, it would wait for a day that never comes.
	wake := "0 0 30 2 *"
	if len(spec.Rules) > 1 {
		wake = spec.Rules[1].Schedule
	}
	c.meaning = cronMeaning(minuteFirst, spec.TimeZone, spec.Rules[0].Schedule, wake)
	c.meaning.takesTurns = true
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
