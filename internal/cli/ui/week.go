package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// wakeLengths are the choices for `wake --for`, each with its text. The first is the command's default.
var wakeLengths = []string{"4h", "for 4h", "1h", "for 1h", "12h", "for 12h", "2d", "for 2d"}

func (v *view) week() page {
	wanted := v.query.Get("state")
	environments, pager := paged(v, filtered(v.environments(), func(e *environment) bool {
		return v.matches(e.name) && (wanted == "" || e.state() == wanted)
	}))
	states := menu("state", "State", wanted,
		"", "Any state", stateAsleep, "Asleep", stateAwake, "Awake", stateReduced, "Reduced", stateRaised, "Raised")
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
		l := lane{changes: o.ofNamespace(e), backups: o.backups, note: o.note}
		l.name = titled(anchor(v.link("/namespaces/"+e.name), e.name), cmp.Or(v.nextChange(l.changes), o.note))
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
	case w.HasPolicy:
		return "its policy leaves it as it is"
	case w.MayHaveHiddenPolicy:
		return "you may not see the cluster policies"
	}
	return "no policy is in force"
}

func (v *view) namespace() page {
	name := v.request.PathValue("namespace")
	all := v.environments()
	e := &environment{name: name}
	if i := slices.IndexFunc(all, func(other *environment) bool { return other.name == name }); i >= 0 {
		e = all[i]
	}
	own := filtered(v.status.value.Policies, func(p status.PolicyReport) bool { return p.Namespace == name || e.isUnder(p.ID) })
	deletions := filtered(v.allDeletions(), func(d deletion) bool { return d.home() == name })
	if len(e.workloads)+len(e.backups)+len(own)+len(deletions) == 0 && name != v.cluster.Namespace && !v.actions.hasOneIn(name) {
		return v.notFound()
	}

	o := v.outlookOf(e)
	notes := filtered(v.status.value.Notes, func(n status.Note) bool { return n.Namespace == name })
	return page{title: name, subtitle: "Namespace", section: "/week", body: []g.Node{
		g.Iff(len(e.workloads) > 0, func() g.Node { return v.summaryOf(e, o) }),
		v.workloadsCard(e, o),
		v.overridesCard(name),
		g.If(len(notes) > 0, card("Notes", nil,
			table([]string{"Object", "Note"}, firstFew(notes, pageSize), func(n status.Note) []g.Node {
				return []g.Node{titled(g.Text(n.Name), n.Kind), g.Text(v.inZone(n.Message))}
			}))),
		g.If(len(e.backups) > 0,
			card("Backups", anchor(v.link("/backups", "q", name), "All"), v.backupTable(firstFew(e.backups, pageSize)))),
		g.If(len(deletions) > 0, card("About to be deleted", anchor(v.link("/deletions", "q", name), "All"),
			v.deletionTable(firstFew(deletions, pageSize)))),
		g.If(len(own) > 0, card("Policies", nil, v.policyTable(firstFew(own, pageSize)))),
	}}
}

func (e *environment) isUnder(id program.ID) bool {
	return slices.ContainsFunc(e.workloads, func(w *resize.Workload) bool {
		return slices.ContainsFunc(w.Policies, func(p *rules.Policy) bool { return program.IDOf(policy.Ref(p)) == id })
	})
}

// summaryOf answers "why is my environment down?".
func (v *view) summaryOf(e *environment, o outlook) g.Node {
	state := e.state()
	sentences := []string{v.causeOf(e)}
	if next := v.nextChange(o.ofNamespace(e)); next != "" {
		sentences = append(sentences, "Next: it "+strings.Replace(next, "back to", "is back to", 1)+".")
	}
	return h.Section(h.Class("card summary "+state),
		h.Div(h.H2(g.Text(stateNames[state])), h.P(g.Text(strings.Join(sentences, " ")))),
		v.button("Wake", e.name, Command{Verb: "wake", Namespace: e.name}, wakeLengths...),
	)
}

// causeOf explains the workload that is furthest from its usual size.
func (v *view) causeOf(e *environment) string {
	order := []string{stateAsleep, stateReduced, stateRaised, stateAwake, ""}
	w := slices.MinFunc(e.workloads, func(a, b *resize.Workload) int {
		return slices.Index(order, stateOf(a)) - slices.Index(order, stateOf(b))
	})
	if stateOf(w) == "" {
		return "Its workloads are at 0, and Upkeep has not taken them there."
	}
	if until := instant.Latest(w.WakeEnd(v.now), v.awakeUntil(e.name)); !until.IsZero() && stateOf(w) == stateAwake {
		return "Someone has asked for it to stay awake until " + v.clock(until) + "."
	}
	var policies []*rules.Policy
	for _, p := range w.LivePolicies() {
		policies = append(policies, p.At(v.now))
	}
	active, isInForce := target.RuleInForce(w.Target, policies, v.now)
	slot := w.AppliedSlot()
	switch {
	case isInForce && active.Override != nil:
		return v.inZone(active.Override.Explain()) + "."
	case isInForce && !active.Since.IsZero():
		return fmt.Sprintf("Rule %q of %s has been in force since %s.", active.Rule.Name, policy.Ref(active.Policy), v.clock(active.Since))
	case w.Original() == "":
		return "Its workloads have their original sizes."
	case !w.HasPolicy && !w.MayHaveHiddenPolicy:
		return "It was left resized, and no policy is in force. Wake it, or run upkeep restore."
	case slot.IsZero():
		return "Upkeep holds its original sizes."
	case !w.HasPolicy:
		return "Upkeep resized it at " + v.clock(slot) + ", perhaps by a cluster policy, which you may not see."
	}
	return "Upkeep resized it at " + v.clock(slot) + "."
}

func (v *view) workloadsCard(e *environment, o outlook) g.Node {
	if len(e.workloads)+len(o.backups) == 0 {
		return card("This week", nil, empty("Nothing is scheduled here", "No scale policy has a workload in this namespace."))
	}
	workloads, pager := paged(v, e.workloads)
	var lanes []lane
	for _, w := range workloads {
		face := w.UserFacingObject().Ref
		below := face.Kind
		if original := w.Original(); original != "" {
			below += ", originally " + original
		}
		name := face.GVR().GroupResource().String() + "/" + face.Name
		lanes = append(lanes, lane{
			name:    titled(g.Text(face.Name), below),
			state:   stateOf(w),
			changes: o.byWorkload[w.Ref()],
			note:    cmp.Or(o.note, whyNoWeek(w)),
			button:  v.button("Wake", face.Kind+" "+face.Name, Command{Verb: "wake", Namespace: e.name, Name: name}, wakeLengths...),
		})
	}
	if len(o.backups) > 0 {
		lanes = append(lanes, lane{name: titled(g.Text("Backups"), wording.Count(len(o.backups), "slot")), backups: o.backups})
	}
	return card("This week", nil, v.timeline(lanes), pager)
}
