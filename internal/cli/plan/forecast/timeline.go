package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/savings"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/wording"
)

// maxLines is the most of one policy's timeline that is worth reading in a terminal.
const maxLines = 200

const dayLayout = "Mon 02 Jan"

// A line is one row of a timeline. Without a clock, it is about the whole day.
type line struct {
	time  time.Time
	clock string
	rule  string
	text  string
}

// Write draws the forecast for people.
func (f *Forecast) Write(out *terminal.Writer) {
	length := duration.Format(f.Until.Sub(f.From))
	for i, p := range f.Policies {
		if i > 0 {
			out.Line("")
		}
		from := f.From.In(p.Zone).Format(dayLayout + " 2006 15:04")
		out.Styled(terminal.Bold, "%s, from %s for %s (%s)", p.Ref, from, length, p.Zone)
		for _, note := range sortedUnique(p.Notes) {
			out.Styled(terminal.Yellow, "  note: %s", note)
		}
		f.writeTimeline(out, p)
		f.writeFates(out, p)
		if p.Savings != (v1alpha1.SavedHours{}) {
			out.Line("  %s; %s", savings.Describe(p.Savings), savings.Caveat)
		}
	}
	f.writeCharts(out)
}

func sortedUnique(texts []string) []string {
	return sets.List(sets.New(texts...))
}

func (f *Forecast) writeTimeline(out *terminal.Writer, p *Policy) {
	nothingToSay := len(p.Steps) == 0 && len(p.Fates) == 0 && len(p.Notes) == 0
	if nothingToSay {
		out.Line("  nothing is due in that time")
	}
	lines := slices.Concat(f.calendarLines(p), stepLines(p))
	slices.SortStableFunc(lines, func(a, b line) int { return a.time.Compare(b.time) })
	shown := lines[:min(len(lines), maxLines)]

	var rows [][]string
	var previousDay string
	for _, l := range shown {
		day := l.time.In(p.Zone).Format(dayLayout)
		dayCell := day
		if day == previousDay {
			dayCell = ""
		}
		rows = append(rows, []string{"", dayCell, l.clock, l.rule, l.text})
		previousDay = day
	}
	out.Table(rows)
	if len(lines) > len(shown) {
		out.Line("  and %d more, which -o json lists", len(lines)-len(shown))
	}
}

func stepLines(p *Policy) []line {
	var lines []line
	for _, step := range p.Timeline() {
		changes := wording.FirstFew(sortedUnique(step.What), ", ")
		lines = append(lines, line{
			time:  step.Time,
			clock: formatClock(step.Time.In(p.Zone)),
			rule:  step.Rule,
			text:  cmp.Or(changes, "no change"),
		})
	}
	return lines
}

// formatClock shows the seconds only if there are any.
func formatClock(t time.Time) string {
	return strings.TrimSuffix(t.Format(time.TimeOnly), ":00")
}

// calendarLines marks the excluded days, and the days on which the clocks change.
func (f *Forecast) calendarLines(p *Policy) []line {
	var lines []line
	rules := slices.Sorted(maps.Keys(p.Excluded))
	for _, day := range f.days(p.Zone) {
		noon := day.Add(12 * time.Hour)
		for _, rule := range rules {
			if p.Excluded[rule].Has(noon) {
				lines = append(lines, line{time: day, rule: rule, text: "* excluded day"})
			}
		}
		if change, found := clockChange(day); found && f.Covers(change.time) {
			lines = append(lines, change)
		}
	}
	return lines
}

// ExcludedDays returns the start of each day on which the policy, or one of its rules, has no slots.
func (f *Forecast) ExcludedDays(p *Policy) []time.Time {
	return slices.DeleteFunc(f.days(p.Zone), func(day time.Time) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(p.Excluded)), func(days schedule.Days) bool {
			return days.Has(day.Add(12 * time.Hour))
		})
	})
}

// clockChange returns a line for the change of the clocks on a day, if there is one.
func clockChange(day time.Time) (_ line, found bool) {
	lastSecond := day.AddDate(0, 0, 1).Add(-time.Second)
	change, _ := lastSecond.ZoneBounds()
	if change.Before(day) {
		return line{}, false
	}
	_, oldOffset := change.Add(-time.Second).Zone()
	newName, newOffset := change.Zone()
	if newOffset == oldOffset {
		return line{}, false
	}
	direction := "back"
	if newOffset > oldOffset {
		direction = "forward"
	}
	return line{
		time:  change,
		clock: formatClock(change.In(time.FixedZone("", oldOffset))),
		text:  fmt.Sprintf("* clocks go %s to %s %s", direction, formatClock(change), newName),
	}, true
}

// days returns the first instant of each local day in the period.
func (f *Forecast) days(zone *time.Location) []time.Time {
	var days []time.Time
	for midnight := wallMidnight(f.From.In(zone)); ; midnight = midnight.AddDate(0, 0, 1) {
		start := schedule.Instant(midnight, zone)
		if !start.Before(f.Until) {
			return days
		}
		days = append(days, start.In(zone))
	}
}

// wallMidnight returns 00:00 of t's day in the form that schedule.Instant takes: a clock's reading, marked as UTC.
func wallMidnight(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

func (f *Forecast) writeFates(out *terminal.Writer, p *Policy) {
	var rows [][]string
	for _, fate := range p.Fates {
		rows = append(rows, []string{"", fate.Object, f.staysOrGoes(fate, p.Zone), fate.Why})
	}
	out.Table(rows)
}

func (f *Forecast) staysOrGoes(fate Fate, zone *time.Location) string {
	switch {
	case fate.Goes.IsZero():
		return "stays"
	case fate.Blocked != "":
		return "is blocked"
	case fate.Goes.After(f.Now):
		return "goes " + fate.Goes.In(zone).Format(dayLayout+" 15:04")
	default:
		return "goes now"
	}
}
