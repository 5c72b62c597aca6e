package policy

import (
	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule"
)

// Calendar reads the zone and the excluded days of a policy.
func Calendar(p Policy, timeZone string, exclude v1alpha1.ExcludeDates) (o schedule.Options, err error) {
	o.Created = p.GetCreationTimestamp().Time
	if o.Zone, err = schedule.Zone(timeZone); err != nil {
		return o, err
	}
	o.Exclude, err = schedule.ParseDays(exclude)
	return o, err
}
