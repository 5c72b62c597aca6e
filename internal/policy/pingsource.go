package policy

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
)

// knativeDefault is the schedule of a PingSource that has none.
const knativeDefault = "* * * * *"

// PingSource is the part of one of Knative's that gives slots.
type PingSource struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Schedule string `json:"schedule"`
		Timezone string `json:"timezone"`
	} `json:"spec"`
}

func (s Source) pingQuery() kube.Query {
	return kube.Query{Namespace: s.Policy.GetNamespace(), Name: s.PingSource}
}

func (s Source) pingSlots(options schedule.Options, followed Followed) Slots {
	none := schedule.Of(nil, options)
	ping, err := followed.findPing(s.pingQuery())
	if err != nil {
		return Slots{Schedule: none, Err: err}
	}
	parsed, err := ping.parse(options)
	if err != nil {
		return Slots{Schedule: none, Err: fmt.Errorf("PingSource %s: %w", ping.Name, err)}
	}
	if followed.inFiles {
		return Slots{Schedule: parsed} // what is in files counts as created now
	}
	return Slots{Schedule: parsed, Since: kube.LastWrite(ping, "")}
}

func (f Followed) findPing(q kube.Query) (*PingSource, error) {
	if f.inFiles {
		for _, ping := range f.filePings {
			if ping.Namespace == q.Namespace && ping.Name == q.Name {
				return ping, nil
			}
		}
		return nil, fmt.Errorf("PingSource %s is not in the files, so its slots are not shown", q.Name)
	}
	if err := f.pings.Err(q); err != nil {
		return nil, err
	}
	found := f.pings.In(q.Namespace, q.Name)
	if len(found) == 0 {
		return nil, fmt.Errorf("PingSource %s does not exist in this namespace; create it, or correct pingSource", q.Name)
	}
	return found[0], nil
}

// parse reads the PingSource's schedule in its own zone, less the policy's excluded days.
func (p *PingSource) parse(options schedule.Options) (*schedule.Schedule, error) {
	text := cmp.Or(p.Spec.Schedule, knativeDefault)
	zone := p.Spec.Timezone
	// The schedule may also start with its zone, as CRON_TZ=Europe/Berlin or TZ=Europe/Berlin.
	first, rest, hasRest := strings.Cut(strings.TrimPrefix(text, "CRON_"), " ")
	if name, isZone := strings.CutPrefix(first, "TZ="); isZone && hasRest {
		text = rest
		zone = name
	}
	var zoneErr error
	options.Zone, zoneErr = schedule.Zone(zone)
	parsed, err := schedule.Parse(text, options)
	return parsed, errors.Join(zoneErr, err)
}
