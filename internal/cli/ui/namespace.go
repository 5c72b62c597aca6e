package ui

import (
	"cmp"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/why"
	"upkeep.dev/upkeep/internal/policy"
)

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
		g.Iff(len(e.workloads) > 0, func() g.Node { return v.summaryOf(e) }),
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

// summaryOf answers "why is my environment down?", for the workload that is furthest from its usual size.
func (v *view) summaryOf(e *environment) g.Node {
	order := []string{stateAsleep, stateReduced, stateRaised, stateAwake, ""}
	w := slices.MinFunc(e.workloads, func(a, b *resize.Workload) int {
		return slices.Index(order, stateOf(a)) - slices.Index(order, stateOf(b))
	})
	face, state := w.UserFacingObject().Ref, e.state()
	answer := why.Answer{State: "has a size that cannot be read"}
	if !w.HasUnknownSize() {
		answer = why.OfWorkload(w, e.workloads, v.status.value.Overrides, v.now)
	}
	sentence := h.P(g.Text(face.Kind+" "), v.objectLink(face), g.Text(" "+answer.State+"."))
	return h.Section(h.Class("card summary "+state),
		h.Div(h.H2(g.Text(stateNames[state])), sentence, v.answer(answer)),
		v.button("Wake", e.name, Command{Verb: "wake", Namespace: e.name}, wakeLengths...),
	)
}

func (v *view) workloadsCard(e *environment, o outlook) g.Node {
	if len(e.workloads)+len(o.backups) == 0 {
		return card("The week", nil,
			v.emptyOr(v.status.extent(), "Nothing is scheduled here", "No scale policy has a workload in this namespace."))
	}
	workloads, pager := paged(v, e.workloads)
	var lanes []lane
	for _, w := range workloads {
		face := w.UserFacingObject().Ref
		below := face.Kind
		if original := w.Original(); original != "" {
			below += ", originally " + original
		}
		wake := Command{Verb: "wake", Namespace: e.name, Name: commandName(face)}
		lanes = append(lanes, lane{
			name:     titled(v.objectLink(face), below),
			state:    stateOf(w),
			changes:  o.byWorkload[w.Ref()],
			ifLive:   o.ifLive[w.Ref()],
			isDryRun: o.ifLive[w.Ref()] != nil,
			excluded: o.excludedBy(refsOf(w.Policies)),
			note:     cmp.Or(o.note, whyNoWeek(w)),
			button:   v.button("Wake", face.Kind+" "+face.Name, wake, wakeLengths...),
		})
	}
	if len(o.backups) > 0 {
		lanes = append(lanes, lane{name: g.Text("Backups"), backups: o.backups, excluded: o.excludedBy(refsOf(e.backups))})
	}
	return card("The week", nil, v.timeline(lanes), pager)
}
