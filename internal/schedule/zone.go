package schedule

import (
	"fmt"
	"sync"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// loadedZones keeps each zone by its name, because loading one parses a file.
var loadedZones sync.Map

// Zone returns the IANA zone of that name. The empty name is UTC.
func Zone(name string) (*time.Location, error) {
	if zone, ok := loadedZones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("timeZone %q is unknown; use an IANA name such as Europe/Berlin, or UTC", name)
	}
	loadedZones.Store(name, zone)
	return zone, nil
}

// offset returns how far the zone is ahead of UTC at t.
func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// wallClock returns what a clock in the zone shows at t, written as a time in UTC.
func wallClock(t time.Time, zone *time.Location) time.Time {
	return t.UTC().Add(offset(t, zone))
}

// Instant returns when a clock in the zone first shows wall or later: the
// first of a repeated time, and the end of the gap for a skipped one.
func Instant(wall time.Time, zone *time.Location) time.Time {
	// The clocks may change near wall, so try the offset of the day before and then that of the day after.
	oldOffset := offset(wall.Add(-duration.Day), zone)
	byOldOffset := wall.Add(-oldOffset)
	if offset(byOldOffset, zone) == oldOffset {
		return byOldOffset
	}
	newOffset := offset(wall.Add(duration.Day), zone)
	byNewOffset := wall.Add(-newOffset)
	if offset(byNewOffset, zone) == newOffset {
		return byNewOffset
	}
	endOfGap, _ := byOldOffset.In(zone).ZoneBounds()
	return endOfGap
}
