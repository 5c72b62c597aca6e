package schedule

import (
	"time"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// cron is a cron expression. It knows no zone: it matches what a wall clock
// shows, and such wall times are written as times in UTC.
type cron struct {
	seconds, minutes, hours bitSet
	days                    dayTable
}

// seek returns wall if it matches, or else the nearest wall time in that direction that does, or else zero.
// Each step goes straight to the next value of the largest field that does not match.
func (c *cron) seek(wall time.Time, dir direction) time.Time {
	for {
		hour, minute, second := wall.Clock()
		switch {
		case !c.days.has(wall):
			day, found := c.days.nearest(wall, dir)
			if !found {
				return time.Time{}
			}
			wall = enter(day, duration.Day, dir)
		case !c.hours.has(hour):
			wall = move(wall, distance(c.hours, hour, 24, dir), time.Hour, dir)
		case !c.minutes.has(minute):
			wall = move(wall, distance(c.minutes, minute, 60, dir), time.Minute, dir)
		case !c.seconds.has(second):
			wall = move(wall, distance(c.seconds, second, 60, dir), time.Second, dir)
		default:
			return wall
		}
	}
}

// distance returns how far it is from value to the nearest of the allowed values, which are all below size.
// If none is left in that direction, it is the distance to where the next larger field changes.
func distance(allowed bitSet, value, size int, dir direction) int {
	if nearest, found := allowed.nearest(value, dir); found {
		return nearest - value
	}
	if dir == forward {
		return size - value
	}
	return -value - 1
}

// move enters the hour, minute or second that is count of them away from wall.
func move(wall time.Time, count int, unit time.Duration, dir direction) time.Time {
	start := wall.Truncate(unit).Add(time.Duration(count) * unit)
	return enter(start, unit, dir)
}

// enter returns the second at which a search comes into a span of time: its first, or going backward its last.
func enter(start time.Time, length time.Duration, dir direction) time.Time {
	if dir == forward {
		return start
	}
	return start.Add(length - time.Second)
}
