package ui

import (
	"fmt"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/wording"
)

// weekBounds returns the start of today, and that of the same day next week.
func (v *view) weekBounds() (from, until time.Time) {
	return v.startOfDay(0), v.startOfDay(7)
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
	name    g.Node
	state   string
	changes []change
	backups []time.Time
	// note is shown in place of the changes, if there are none.
	note   string
	button g.Node
}

func (v *view) timeline(lanes []lane) g.Node {
	return h.Div(h.Class("timeline"),
		h.Div(h.Class("lane axis"), h.Span(h.Class("zone"), g.Text(v.zone.String())), v.axis()),
		g.Map(lanes, func(l lane) g.Node {
			return h.Div(h.Class("lane"),
				h.Div(h.Class("lane-name"), l.name, g.If(l.state != "", badge(l.state, stateNames[l.state]))),
				v.track(l),
				h.Div(h.Class("lane-action"), l.button),
			)
		}),
		legend(stateAwake, "Awake", stateAsleep, "Asleep", stateReduced, "Reduced", stateRaised, "Raised",
			"backup", "Backup", "past", "Past, or not resized"),
	)
}

func (v *view) axis() g.Node {
	var marks g.Group
	for day := range 7 {
		start := v.startOfDay(day).In(v.zone)
		middle := percent((v.across(start) + v.across(v.startOfDay(day+1))) / 2)
		marks = append(marks, label("day wide", middle, "32", start.Format("Mon 2 Jan")),
			label("day narrow", middle, "32", start.Format("Mon")))
	}
	now := percent(v.across(v.now))
	return h.SVG(h.Role("img"), h.Aria("label", "Seven days from today, in "+v.zone.String()), marks,
		label("now-label", now, "12", "now "+v.now.In(v.zone).Format("15:04")),
		shape("line", "now", "", "x1", now, "x2", now, "y1", "16", "y2", "20"),
		shape("line", "now", "", "x1", now, "x2", now, "y1", "37", "y2", "42"),
	)
}

func (v *view) track(l lane) g.Node {
	_, weekEnd := v.weekBounds()
	marks := g.Group{shape("rect", "past", "", "x", "0", "y", "9", "width", "100%", "height", "22", "rx", "3")}
	var spoken []string
	for i, c := range l.changes {
		until := weekEnd
		if i+1 < len(l.changes) {
			until = l.changes[i+1].time
		}
		text := fmt.Sprintf("%s, %s to %s", v.describeChange(c), v.clock(c.time), v.clock(until))
		spoken = append(spoken, text)
		x := v.across(c.time)
		marks = append(marks, shape("rect", c.state, text, "x", percent(x), "y", "9", "width", percent(v.across(until)-x), "height", "22"))
	}
	for day := 1; day < 7; day++ {
		x := percent(v.across(v.startOfDay(day)))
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
	now := percent(v.across(v.now))
	marks = append(marks, shape("line", "now", "", "x1", now, "x2", now, "y1", "0", "y2", "40"))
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

var changeVerbs = map[string]string{stateAwake: "wakes", stateAsleep: "sleeps", stateReduced: "is reduced", stateRaised: "is raised"}

// nextChange is like "wakes Mon 08:00".
func (v *view) nextChange(changes []change) string {
	if len(changes) < 2 {
		return ""
	}
	next := changes[1]
	verb := changeVerbs[next.state]
	if next.state == stateAwake && changes[0].state != stateAsleep {
		verb = "back to normal"
	}
	return verb + " " + v.clock(next.time)
}
