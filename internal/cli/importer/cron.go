package importer

import (
	"errors"
	"strings"

	"upkeep.dev/upkeep/internal/schedule"
)

// cronFields splits a schedule into its fields, in the usual letter case: MON, but @daily.
func cronFields(text string) []string {
	if isDescriptor(strings.Fields(text)) {
		return strings.Fields(strings.ToLower(text))
	}
	return strings.Fields(strings.ToUpper(text))
}

// isDescriptor reports whether a schedule is written like "@daily" or "@every 1h".
func isDescriptor(fields []string) bool {
	return len(fields) > 0 && strings.HasPrefix(fields[0], "@")
}

// parseSchedule reads a schedule as a policy that is created now would.
func (c *conversion) parseSchedule(text, zoneName string) (*schedule.Schedule, error) {
	// An unknown zone is reported when the finished policy is validated.
	zone, _ := schedule.Zone(zoneName)
	return schedule.Parse(text, schedule.Options{Zone: zone, Created: c.Now})
}

// These are the positions of the fields in a schedule that starts with seconds.
const (
	secondField = iota
	minuteField
	hourField
	dayField
	monthField
	weekdayField
	fieldCount
)

// secondsFirstFields adds the weekday that CronHPA and CloudNativePG let users leave out.
// Their five fields start with seconds, while Upkeep would take them to start with minutes.
func secondsFirstFields(text string) []string {
	fields := cronFields(text)
	lacksWeekday := len(fields) == fieldCount-1 && !isDescriptor(fields)
	if lacksWeekday {
		return append(fields, "*")
	}
	return fields
}

// checkDayFields refuses a day and a weekday that would pick other days in Upkeep than in those two.
func checkDayFields(fields []string) error {
	if len(fields) != fieldCount {
		return nil
	}
	day := fields[dayField]
	weekday := fields[weekdayField]
	bothSet := !isWildcard(day) && !isWildcard(weekday)
	hasStep := strings.HasPrefix(day, "*/") || strings.HasPrefix(weekday, "*/")
	if bothSet && hasStep {
		return errors.New("with a step in a day field, the old tool needs both day fields to match, " +
			"and Upkeep either; use only one of them")
	}
	return nil
}

func isWildcard(field string) bool {
	return field == "*" || field == "?"
}
