package ui

import (
	"path"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

func (v *view) policies() page {
	onlyTroubled := v.query.Get("state") == "attention"
	rows := filtered(v.status.value.Policies, func(p status.PolicyReport) bool {
		return v.matches(p.String()) && (!onlyTroubled || !p.Healthy || len(p.Warnings) > 0)
	})
	policies, pager := paged(v, rows)
	list := v.emptyOr(v.status.extent(), "No policies", "Apply one from examples/, or convert yours with: upkeep import --from-cluster")
	if len(policies) > 0 {
		list = v.policyTable(policies)
	}
	states := menu("state", "Health", v.query.Get("state"), "", "Any health", "attention", "Faults and warnings")
	stranded := filtered(v.status.value.Stranded, func(s status.Stranded) bool { return v.matches(s.String()) })
	return page{title: "Policies", subtitle: "The health of each, what it last did, and what comes next.", section: "/policies",
		body: []g.Node{
			card("All policies", v.filter("Kind, name or namespace", states), list, pager),
			g.If(len(stranded) > 0, card("Left resized", muted(wording.Count(len(stranded), "workload")),
				v.concernList(firstFew(v.strandedConcerns(stranded), pageSize)))),
		}}
}

func (v *view) policyTable(policies []status.PolicyReport) g.Node {
	return table([]string{"Policy", "Health", "Last", "Next"}, policies, func(p status.PolicyReport) []g.Node {
		last := muted("nothing yet")
		if p.LastAction != nil {
			last = titled(v.relative(p.LastAction.Time.Time), wording.Start(v.inZone(p.LastAction.Message), 200))
		}
		if len(p.History) > 1 {
			last = g.Group{last, v.earlierActions(p)}
		}
		messages := p.Warnings
		if !p.Healthy {
			messages = append([]string{p.Message}, messages...)
		}
		below := g.Map(messages, func(text string) g.Node { return h.Small(g.Text(v.inZone(text))) })
		health := h.Div(h.Class("titled"), healthBadge(p), below)
		return []g.Node{v.policyName(p.ID), health, last, v.relative(instant.OrZero(p.NextTime))}
	})
}

func (v *view) earlierActions(p status.PolicyReport) g.Node {
	return h.Details(h.ID(path.Join("history", p.Kind, p.Namespace, p.Name)),
		h.Summary(h.Aria("label", "History of "+p.String()), muted("History")),
		g.Map(p.History[1:], func(a v1alpha1.Action) g.Node { return titled(v.relative(a.Time.Time), v.inZone(a.Message)) }),
	)
}

// reportOn returns what `status` says of a policy.
func (v *view) reportOn(id program.ID) (status.PolicyReport, bool) {
	i := slices.IndexFunc(v.status.value.Policies, func(p status.PolicyReport) bool { return p.ID == id })
	if i < 0 {
		return status.PolicyReport{}, false
	}
	return v.status.value.Policies[i], true
}

func healthBadge(p status.PolicyReport) g.Node {
	switch {
	case !p.Healthy:
		return badge("bad", p.Reason)
	case len(p.Warnings) > 0:
		return badge("warn", p.Reason+", with a warning")
	case p.Reason == reconcile.Active.Reason:
		return badge("good", p.Reason)
	}
	return badge("plain", p.Reason)
}

func (v *view) policyName(id program.ID) g.Node {
	if id.Namespace == "" {
		return titled(g.Text(id.Name), id.Kind)
	}
	return titled(anchor(v.linkTo(id), id.Name), id.Kind+" in "+id.Namespace)
}

// linkTo returns the view that says most about an object.
func (v *view) linkTo(id program.ID) string {
	switch {
	case id.Kind == policy.BackupSchedules.Kind:
		return v.link(path.Join("/backups", id.Namespace, id.Name))
	case id.Kind == kube.Jobs.Kind:
		return v.link("/jobs", "q", id.Name)
	case id.Namespace == "":
		return v.link("/policies", "q", id.String())
	}
	return v.link("/namespaces/" + id.Namespace)
}
