package ui

import (
	"fmt"
	"path"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// mostInHistory is how many of a schedule's backups its row shows.
const mostInHistory = 21

func (v *view) backupSchedules() page {
	schedules, pager := paged(v, filtered(v.backups.value, func(s *run.Schedule) bool { return v.matches(s.Namespace, s.Name) }))
	list := v.emptyOr(v.backups.extent(), "No BackupSchedule", "Apply one, and its backups appear here.")
	if len(schedules) > 0 {
		list = v.backupTable(schedules)
	}
	return page{title: "Backups", subtitle: "How fresh they are, and whether they have been proven to restore.", section: "/backups",
		body: []g.Node{card("Schedules", v.filter("Name or namespace"), list, pager)}}
}

func (v *view) backupTable(schedules []*run.Schedule) g.Node {
	heads := []string{"Schedule", "Health", "History", "Last success", "Drill", "Next", ""}
	return g.Group{
		table(heads, schedules, func(s *run.Schedule) []g.Node {
			return []g.Node{
				titled(anchor(v.link(path.Join("/backups", s.Namespace, s.Name)), s.Name), s.Namespace+" · "+s.Spec.Template.Kind),
				v.healthOf(s),
				g.Group{v.history(s), v.hooksOf(s)},
				v.lastSuccess(s),
				v.drillOf(s),
				v.nextBackup(s),
				v.backupButtons(s),
			}
		}),
		legend("verified", "Verified", "succeeded", "Succeeded", "running", "Running", "unrestorable", "Failed its drill", "failed",
			"Failed", "doubtful", "Not ready, or unknown"),
	}
}

func idOf(s *run.Schedule) program.ID {
	return program.IDOf(policy.BackupSchedules.Of(s))
}

func (v *view) healthOf(s *run.Schedule) g.Node {
	if report, isKnown := v.reportOn(idOf(s)); isKnown {
		return healthBadge(report)
	}
	return muted("–")
}

func (v *view) lastSuccess(s *run.Schedule) g.Node {
	if s.Status.LastSuccessfulTime == nil {
		return muted("none yet")
	}
	var below string
	if until := instant.OrZero(s.Status.FreshUntil); until.After(v.now) {
		below = "fresh until " + v.clock(until)
	} else if !until.IsZero() {
		below = "stale since " + v.clock(until)
	}
	return titled(v.relative(s.Status.LastSuccessfulTime.Time), below)
}

func (v *view) nextBackup(s *run.Schedule) g.Node {
	if s.Invalid != nil || s.Spec.Suspend {
		return muted("none")
	}
	return v.relative(instant.OrZero(s.Status.NextSlot))
}

func (v *view) backupButtons(s *run.Schedule) g.Node {
	name := path.Join(s.Namespace, s.Name)
	return h.Div(h.Class("buttons"),
		g.If(s.Spec.Drill != nil, v.button("Drill", name, Command{Verb: "drill", Namespace: s.Namespace, Name: s.Name})),
		v.button("Back up", name, Command{Verb: "trigger", Namespace: s.Namespace, Name: s.Name}),
	)
}

// outcomeOf returns a backup's class in the style sheet, and its words.
func outcomeOf(b backups.Backup) (class, text string) {
	switch {
	case b.HasFailedItsDrill():
		return "unrestorable", "Failed its drill"
	case b.Outcome == "NotReady":
		return "doubtful", "Not ready"
	case b.Outcome == "Unknown":
		return "doubtful", "Unknown"
	case b.Verified:
		return "verified", "Verified"
	}
	return strings.ToLower(b.Outcome), b.Outcome
}

// history has a mark for each of the newest backups, the oldest on the left.
func (v *view) history(s *run.Schedule) g.Node {
	all, err := backups.AsTheyAre(s, v.now)
	if err != nil {
		return muted(err.Error())
	}
	if len(all) == 0 {
		return muted("no backups yet")
	}
	var marks g.Group
	var spoken []string
	for _, b := range slices.Backward(firstFew(all, mostInHistory)) {
		class, text := outcomeOf(b)
		spoken = append(spoken, text)
		marks = append(marks, h.I(h.Class("swatch "+class), h.Title(fmt.Sprintf("%s: %s, %s", b.Name, text, v.clock(b.Started)))))
	}
	return h.Div(h.Class("history"), h.Role("img"), h.Aria("label", "Oldest first: "+strings.Join(spoken, ", ")), marks)
}

func (v *view) backupSchedule() page {
	ref := policy.BackupSchedules.Ref(v.request.PathValue("namespace"), v.request.PathValue("name"))
	i := slices.IndexFunc(v.backups.value, func(s *run.Schedule) bool { return policy.BackupSchedules.Of(s) == ref })
	if i < 0 {
		return v.notFound()
	}
	s := v.backups.value[i]
	all, err := backups.Of(s, v.now)
	shown, pager := paged(v, all)
	list := empty("No backups yet", "The first comes at the next slot, or when you ask for one.")
	if err != nil {
		list = empty("Its backups are not known", err.Error())
	} else if len(shown) > 0 {
		list = table([]string{"Backup", "Started", "Outcome", "Why it stays", "Goes"}, shown, func(b backups.Backup) []g.Node {
			class, text := outcomeOf(b)
			return []g.Node{
				titled(v.objectLink(s.Resource.Ref(s.Namespace, b.Name)), b.Claim),
				v.relative(b.Started),
				titled(badge(class, text), v.inZone(b.Message)),
				g.Text(v.inZone(b.Reason)),
				v.relative(b.Goes),
			}
		})
	}
	report, isKnown := v.reportOn(idOf(s))
	return page{title: s.Name, subtitle: "BackupSchedule in " + s.Namespace, section: "/backups", body: []g.Node{
		g.If(isKnown && !report.Healthy, banner("bad", report.Reason, v.inZone(report.Message))),
		g.Map(report.Warnings, func(warning string) g.Node { return banner("warn", "Warning", v.inZone(warning)) }),
		card("", nil, v.backupTable([]*run.Schedule{s})),
		card("Its backups", nil, list, pager),
		card("History", nil, v.historyTable(v.status.value.HistoryOf(idOf(s)))),
	}}
}
