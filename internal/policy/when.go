package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
)

// UserPingSources is the watch for policies that follow a PingSource. It leaves out our own alarms.
var UserPingSources = chore.Watch{Resource: kube.PingSources, Selector: "!" + v1alpha1.LabelAlarm}

// Calendar reads the zone and the excluded days of a policy.
func Calendar(p Policy, timeZone string, exclude v1alpha1.ExcludeDates) (o schedule.Options, err error) {
	if err := kube.Unreadable(p); err != nil {
		return o, err
	}
	o.Created = p.GetCreationTimestamp().Time
	if o.Zone, err = schedule.Zone(timeZone); err != nil {
		return o, err
	}
	o.Exclude, err = schedule.ParseDays(exclude)
	return o, err
}

// Timing gives the slots of a scale rule or a backup schedule, whichever way they are written.
type Timing struct {
	// Schedule has no slots for a PingSource or a Job until Resolve has read them.
	*schedule.Schedule
	// Since is when the PingSource last changed; earlier slots were not its own.
	Since time.Time
	// Err says why Resolve could not read the slots.
	Err error

	calendar   schedule.Options
	pingSource kube.Query
	afterJob   *afterJob
}

// NewTiming reads a When. Recorded is the last slot in the policy's status, which outlasts the Job that gave it.
func NewTiming(p Policy, when v1alpha1.When, calendar schedule.Options, recorded time.Time) (t *Timing, err error) {
	t = &Timing{Schedule: schedule.Of(nil, calendar), calendar: calendar}
	switch {
	case when.PingSource != "":
		t.pingSource = kube.Query{Namespace: p.GetNamespace(), Name: when.PingSource}
	case when.AfterJob != nil:
		t.afterJob, err = newAfterJob(p, when.AfterJob, recorded)
	default:
		t.Schedule, err = schedule.Parse(when.Schedule, calendar)
	}
	return t, err
}

// Resolve reads the PingSources and Jobs that the timings depend on.
func Resolve(ctx context.Context, c *kube.Client, timings []*Timing) error {
	var pingQueries, jobQueries []kube.Query
	for _, t := range timings {
		if t.afterJob != nil {
			jobQueries = append(jobQueries, t.afterJob.query)
		} else if t.pingSource.Name != "" {
			pingQueries = append(pingQueries, t.pingSource)
		}
	}
	pings := kube.Gather(ctx, c, kube.PingSources, pingQueries, kube.Whole[PingSource])
	jobs := kube.Gather(ctx, c, kube.Jobs, jobQueries, func(j *batchv1.Job) (ending, bool) { return endingOf(j), kube.TerminalCondition(j) != nil })
	for _, t := range timings {
		if t.afterJob != nil {
			found := jobs[t.afterJob.query]
			t.Schedule, t.Err = schedule.Of(t.afterJob.slots(found.Items), t.calendar), found.Err
		} else if t.pingSource.Name != "" {
			t.Err = t.follow(pings[t.pingSource])
		}
		if kube.IsUnavailable(t.Err) {
			return t.Err
		}
	}
	return nil
}

// ResolveFrom is Resolve without a cluster.
func (t *Timing) ResolveFrom(sources []*PingSource) {
	i := slices.IndexFunc(sources, func(s *PingSource) bool { return s.Namespace == t.pingSource.Namespace && s.Name == t.pingSource.Name })
	if t.pingSource.Name != "" && i < 0 {
		t.Err = fmt.Errorf("PingSource %s is not in the files, so its slots are not shown", t.pingSource.Name)
	} else if t.pingSource.Name != "" {
		t.Err, t.Since = t.follow(kube.Found[*PingSource]{Items: sources[i : i+1]}), time.Time{}
	}
}

// Open reports whether slots may come that cannot be foreseen.
func (t *Timing) Open() bool { return t.afterJob != nil }

// Follows reports whether the slots come from the PingSource of that name.
func (t *Timing) Follows(pingSource string) bool { return t.pingSource.Name == pingSource }

// PingSource is what gives the slots in one of Knative's.
type PingSource struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Schedule string `json:"schedule"`
		Timezone string `json:"timezone"`
	} `json:"spec"`
}

func (t *Timing) follow(found kube.Found[*PingSource]) error {
	if found.Err != nil {
		return found.Err
	}
	if len(found.Items) == 0 {
		return fmt.Errorf("PingSource %s does not exist in this namespace; create it, or correct pingSource", t.pingSource.Name)
	}
	source, calendar := found.Items[0], t.calendar
	text, zone := cmp.Or(source.Spec.Schedule, "* * * * *"), source.Spec.Timezone // Knative's default
	if name, rest, ok := strings.Cut(strings.TrimPrefix(text, "CRON_"), " "); ok && strings.HasPrefix(name, "TZ=") {
		text, zone = rest, strings.TrimPrefix(name, "TZ=")
	}
	var zoneErr error
	calendar.Zone, zoneErr = schedule.Zone(zone)
	slots, err := schedule.Parse(text, calendar)
	if err := errors.Join(zoneErr, err); err != nil {
		return fmt.Errorf("PingSource %s: %w", source.Name, err)
	}
	t.Schedule, t.Since = slots, kube.LastWrite(source, "")
	return nil
}
