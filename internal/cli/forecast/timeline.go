package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	time              time.Time
	clock, rule, text string
}

// Write draws the forecast for people.
func (f *Forecast) Write(out *terminal.Writer) {
	for i, p := range f.Policies {
		if i > 0 {
			out.Line("")
		}
		out.Styled(terminal.Bold, "%s, from %s for %s (%s)", p.Ref, f.From.In(p.Zone).Format(dayLayout+" 2006 15:04"), duration.Format(f.Until.Sub(f.From)), p.Zone)
		for _, note := range slices.Compact(slices.Sorted(slices.Values(p.Notes))) {
			out.Styled(terminal.Yellow, "  note: %s", note)
		}
		f.writeTimeline(out, p)
		f.writeFates(out, p)
	}
	f.writeCharts(out)
}

func (f *Forecast) writeTimeline(out *terminal.Writer, p *Policy) {
	steps := p.Timeline()
	if len(steps) == 0 && len(p.Fates)+len(p.Notes) == 0 {
		out.Line("  nothing is due in that time")
	}
	lines := f.calendarLines(p)
	for _, s := range steps {
		what := slices.Compact(slices.Sorted(slices.Values(s.What)))
		lines = append(lines, line{s.Time, clock(s.Time.In(p.Zone)), s.Rule, cmp.Or(wording.FirstFew(what, ", "), "no change")})
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.time.Compare(b.time) })
	var rows [][]string
	var lastDay string
	for _, l := range lines[:min(len(lines), maxLines)] {
		day := l.time.In(p.Zone).Format(dayLayout)
		row := []string{"", day, l.clock, l.rule, l.text}
		if day == lastDay {
			row[1] = ""
		}
		rows, lastDay = append(rows, row), day
	}
	if out.Table(rows); len(lines) > maxLines {
		out.Line("  and %d more, which -o json lists", len(lines)-maxLines)
	}
}

func clock(t time.Time) string { return strings.TrimSuffix(t.Format(time.TimeOnly), ":00") }

// calendarLines marks the excluded days and the changes of offset.
func (f *Forecast) calendarLines(p *Policy) (lines []line) {
	for _, day := range f.days(p.Zone) {
		noon := day.Add(12 * time.Hour)
		for _, rule := range slices.Sorted(maps.Keys(p.Excluded)) {
			if p.Excluded[rule].Has(noon) {
				lines = append(lines, line{time: day, rule: rule, text: "* excluded day"})
			}
		}
		if change, _ := day.AddDate(0, 0, 1).Add(-time.Second).ZoneBounds(); !change.Before(day) && f.Covers(change) {
			_, before := change.Add(-time.Second).Zone()
			if name, after := change.Zone(); after != before {
				way := map[bool]string{true: "forward", false: "back"}[after > before]
				lines = append(lines, line{change, clock(change.In(time.FixedZone("", before))), "", fmt.Sprintf("* clocks go %s to %s %s", way, clock(change), name)})
			}
		}
	}
	return lines
}

// days returns the first instant of each local day in the period.
func (f *Forecast) days(zone *time.Location) (days []time.Time) {
	y, m, d := f.From.In(zone).Date()
	for ; ; d++ {
		start := schedule.Instant(time.Date(y, m, d, 0, 0, 0, 0, time.UTC), zone)
		if !start.Before(f.Until) {
			return days
		}
		days = append(days, start.In(zone))
	}
}

func (f *Forecast) writeFates(out *terminal.Writer, p *Policy) {
	var rows [][]string
	for _, fate := range p.Fates {
		switch verdict := "goes " + fate.Goes.In(p.Zone).Format(dayLayout+" 15:04"); {
		case fate.Goes.IsZero():
			rows = append(rows, []string{"", fate.Object, "stays", fate.Why})
		case !fate.Goes.After(f.Now):
			rows = append(rows, []string{"", fate.Object, "goes now", fate.Why})
		default:
			rows = append(rows, []string{"", fate.Object, verdict, fate.Why})
		}
	}
	out.Table(rows)
}
