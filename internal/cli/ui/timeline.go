package ui

import (
	"fmt"
	"strconv"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/wording"
)

// mostWeeks is how far ahead the timeline goes.
const mostWeeks = 5

// weekShown is 0 for the seven days from today.
func (v *view) weekShown() int {
	week, _ := strconv.Atoi(v.query.Get("week")) // what is no number is this week
	return min(max(week, 0), mostWeeks-1)
}

// dayShown returns the start of one of the timeline's days.
func (v *view) dayShown(day int) time.Time {
	return v.startOfDay(7*v.weekShown() + day)
}

func (v *view) weekBounds() (from, until time.Time) {
	return v.dayShown(0), v.dayShown(7)
}

func (v *view) startOfDay(daysFromToday int) time.Time {
	year, month, day := v.now.In(v.zone).Date()
	return schedule.Instant(time.Date(year, month, day+daysFromToday, 0, 0, 0, 0, time.UTC), v.zone)
}

// across returns how far along the week a time is, from 0 to 1.
func (v *view) across(t time.Time) float64 {
	from, until := v.weekBounds()
	return min(max(t.Sub(from).Seconds()/until.Sub(from).Seconds(), 0), 1)
}

// A lane is one row of the timeline.
type lane struct {
	name  g.Node
	state string
	// ifLive are the changes that a dry run would make.
	changes, ifLive   []change
	backups, excluded []time.Time
	isDryRun          bool
	// note is shown in place of the changes, if there are none.
	note   string
	button g.Node
}

func (v *view) timeline(lanes []lane) g.Node {
	return h.Div(h.Class("timeline"),
		h.Div(h.Class("lane axis"), h.Span(h.Class("zone"), g.Text(v.zone.String())), v.axis()),
		g.Map(lanes, func(l lane) g.Node {
			return h.Div(h.Class("lane"),
				h.Div(h.Class("lane-name"), l.name, g.If(l.state != "", badge(l.state, stateNames[l.state])),
					g.If(l.isDryRun, badge("info", "Dry run"))),
				v.track(l),
				h.Div(h.Class("lane-action"), l.button),
			)
		}),
		h.Div(h.Class("timeline-foot"), legend(stateAwake, "Awake", stateAsleep, "Asleep", stateReduced, "Reduced", stateRaised, "Raised",
			"backup", "Backup", "past", "Past, or not resized", "excluded", "Excluded day", "if-live", "What a dry run would do"),
			v.weekLinks()),
	)
}

func (v *view) weekLinks() g.Node {
	week := v.weekShown()
	return h.Nav(h.Class("pager"), h.Aria("label", "Weeks"),
		g.If(week > 0, anchor(v.here("week", strconv.Itoa(week-1)), "Week before")),
		g.If(week < mostWeeks-1, anchor(v.here("week", strconv.Itoa(week+1)), "Week after")),
	)
}

func (v *view) axis() g.Node {
	var marks g.Group
	for day := range 7 {
		start := v.dayShown(day).In(v.zone)
		middle := percent((v.across(start) + v.across(v.dayShown(day+1))) / 2)
		marks = append(marks, label("day wide", middle, "32", start.Format("Mon 2 Jan")),
			label("day narrow", middle, "32", start.Format("Mon")))
	}
	if now := percent(v.across(v.now)); v.weekShown() == 0 {
		marks = append(marks, label("now-label", now, "12", "now "+v.now.In(v.zone).Format("15:04")),
			shape("line", "now", "", "x1", now, "x2", now, "y1", "16", "y2", "20"),
			shape("line", "now", "", "x1", now, "x2", now, "y1", "37", "y2", "42"))
	}
	spoken := fmt.Sprintf("Seven days from %s, in %s", v.dayShown(0).In(v.zone).Format("Mon 2 Jan"), v.zone)
	return h.SVG(h.Role("img"), h.Aria("label", spoken), marks)
}

// A bar is a stretch of the week, with what it means.
type bar struct {
	class, text string
	from, until time.Time
	y, height   string
}

// barsOf leaves out those that are outside the week.
func (v *view) barsOf(l lane) (bars []bar) {
	weekStart, weekEnd := v.weekBounds()
	add := func(changes []change, prefix, y, height string) {
		for i, c := range changes {
			until := weekEnd
			if i+1 < len(changes) {
				until = changes[i+1].time
			}
			text := fmt.Sprintf("%s%s, %s to %s", prefix, v.describeChange(c), v.clock(c.time), v.clock(until))
			bars = append(bars, bar{c.state, text, c.time, until, y, height})
		}
	}
	add(l.changes, "", "9", "22")
	add(l.ifLive, "Dry run: ", "33", "5")
	for _, day := range l.excluded {
		bars = append(bars, bar{"excluded", "Excluded day: " + day.Format("Mon 2 Jan"), day, day.AddDate(0, 0, 1), "3", "4"})
	}
	return filtered(bars, func(b bar) bool { return b.until.After(weekStart) && b.from.Before(weekEnd) })
}

func (v *view) track(l lane) g.Node {
	marks := g.Group{shape("rect", "past", "", "x", "0", "y", "9", "width", "100%", "height", "22", "rx", "3")}
	var spoken []string
	for _, b := range v.barsOf(l) {
		spoken = append(spoken, b.text)
		x, width := v.across(b.from), v.across(b.until)-v.across(b.from)
		marks = append(marks, shape("rect", b.class, b.text, "x", percent(x), "y", b.y, "width", percent(width), "height", b.height))
	}
	l.backups = filtered(l.backups, func(t time.Time) bool { return !t.Before(v.dayShown(0)) })
	for day := 1; day < 7; day++ {
		x := percent(v.across(v.dayShown(day)))
		marks = append(marks, shape("line", "midnight", "", "x1", x, "x2", x, "y1", "0", "y2", "40"))
	}
	// Many dots would hide the sizes behind them.
	radius := "4"
	if len(l.backups) > 60 {
		radius = "1.5"
	}
	for _, t := range l.backups {
		marks = append(marks, shape("circle", "backup", "Backup at "+v.clock(t), "cx", percent(v.across(t)), "cy", "20", "r", radius))
	}
	if len(l.changes) == 0 && l.note != "" {
		spoken = append(spoken, l.note)
		marks = append(marks, label("note", "57%", "24", l.note))
	}
	if len(l.backups) > 0 {
		spoken = append(spoken, wording.Count(len(l.backups), "backup"))
	}
	if now := percent(v.across(v.now)); v.weekShown() == 0 {
		marks = append(marks, shape("line", "now", "", "x1", now, "x2", now, "y1", "0", "y2", "40"))
	}
	return h.SVG(h.Class("track"), h.Role("img"), h.Aria("label", wording.FirstFew(spoken, "; ")), marks)
}

func (v *view) describeChange(c change) string {
	text := stateNames[c.state]
	if c.text != "" {
		text += " (" + c.text + ")"
	}
	if c.rule != "" {
		text += fmt.Sprintf(" by rule %q", c.rule)
	}
	return text
}
