package ui

import (
	"cmp"
	"maps"

	g "maragu.dev/gomponents"

	"upkeep.dev/upkeep/internal/cli/resize"
)

// wakeLengths are the choices for `wake --for`, each with its text. The first is the command's default.
var wakeLengths = []string{"4h", "for 4h", "1h", "for 1h", "12h", "for 12h", "2d", "for 2d"}

func (v *view) week() page {
	wanted := v.query.Get("state")
	environments, pager := paged(v, filtered(v.environments(), func(e *environment) bool {
		return v.matches(e.name) && (wanted == "" || e.state() == wanted)
	}))
	states := menu("state", "State", wanted,
		"", "Any state", stateAsleep, "Asleep", stateAwake, "Awake",
		stateReduced, "Reduced", stateRaised, "Raised", stateStopped, "Stopped")
	return page{title: "The week", subtitle: "Which namespaces sleep, and when they wake.", section: "/week", body: []g.Node{
		card("Namespaces", v.filter("Name of a namespace", states), v.environmentTimeline(environments), pager),
	}}
}

func (v *view) environmentTimeline(environments []*environment) g.Node {
	if len(environments) == 0 {
		return v.emptyOr(v.status.extent(), "Nothing is scheduled",
			"Apply a ScaleSchedule or a BackupSchedule, and its week appears here.")
	}
	var lanes []lane
	for _, e := range environments {
		o := v.outlookOf(e)
		l := lane{changes: e.merge(o.byWorkload), backups: o.backups, isDryRun: o.hasDryRun, note: o.note}
		policies := refsOf(e.backups)
		for _, w := range e.workloads {
			policies = append(policies, refsOf(w.Policies)...)
		}
		l.excluded = o.excludedBy(policies)
		if len(o.ifLive) > 0 {
			all := maps.Clone(o.byWorkload)
			maps.Copy(all, o.ifLive)
			l.ifLive = e.merge(all)
		}
		l.name = titled(anchor(v.link("/namespaces/"+e.name), e.name), cmp.Or(v.nextChange(e, o), o.note))
		if len(e.workloads) > 0 {
			l.state = e.state()
			l.note = cmp.Or(l.note, whyNoWeek(e.workloads[0]))
			l.button = v.button("Wake", e.name, Command{Verb: "wake", Namespace: e.name}, wakeLengths...)
		}
		lanes = append(lanes, l)
	}
	return v.timeline(lanes)
}

func whyNoWeek(w *resize.Workload) string {
	switch {
	case w.SizeErr != nil:
		return "its size cannot be read"
	case len(w.Policies) > len(w.LivePolicies()):
		return "only a dry run applies"
	case w.HasPolicy:
		return "its policy leaves it as it is"
	case w.MayHaveHiddenPolicy:
		return "you may not see the cluster policies"
	}
	return "no policy is in force"
}
