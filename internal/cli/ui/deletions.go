package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	g "maragu.dev/gomponents"

	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// extendLengths returns the choices for `extend --for`, each with its text.
// That counts from now, and a day from now would do nothing for what goes in three.
func (v *view) extendLengths(d deletion) []string {
	left := max(d.Goes.Sub(v.now), 0).Round(time.Minute)
	var pairs []string
	for _, more := range []time.Duration{duration.Day, 3 * duration.Day, 7 * duration.Day} {
		pairs = append(pairs, duration.Format(left+more), "by "+duration.Format(more))
	}
	return pairs
}

// A deletion is one that `plan` foresees.
type deletion struct {
	forecast.Fate
	by *forecast.Policy
}

// home is the namespace whose team it concerns. That of a Namespace is itself.
func (d deletion) home() string {
	return cmp.Or(d.Ref.Namespace, d.Ref.Name)
}

// allDeletions returns those of the coming week, and those that maxDeletions holds back. The soonest are first.
func (v *view) allDeletions() []deletion {
	var all []deletion
	plan := v.deletions.value
	for _, p := range plan.Policies {
		for _, fate := range p.Fates {
			isHeldBack := fate.Goes.IsZero() && fate.Blocked != ""
			if plan.Covers(fate.Goes) || isHeldBack {
				all = append(all, deletion{Fate: fate, by: p})
			}
		}
	}
	slices.SortFunc(all, func(a, b deletion) int { return cmp.Or(a.Goes.Compare(b.Goes), cmp.Compare(a.Object, b.Object)) })
	return all
}

func (v *view) upcomingDeletions() page {
	deletions, pager := paged(v, filtered(v.allDeletions(), func(d deletion) bool { return v.matches(d.Object, d.by.Ref.Name) }))
	return page{title: "Deletions", subtitle: "What cleanup will delete in the next seven days, if nothing changes.", section: "/deletions",
		body: []g.Node{card("About to be deleted", v.filter("Kind, name or policy"), v.deletionTable(deletions), pager)}}
}

func (v *view) deletionTable(deletions []deletion) g.Node {
	if len(deletions) == 0 {
		return v.emptyOr(v.deletions.extent(), "Nothing is about to be deleted",
			"No cleanup policy that you can see has anything due in the next seven days.")
	}
	return table([]string{"Object", "Goes", "Why", ""}, deletions, func(d deletion) []g.Node {
		when, reason := titled(v.relative(d.Goes), v.clock(d.Goes)), d.Why
		if d.Blocked != "" {
			when, reason = badge("bad", "Blocked"), d.Blocked
		} else if !d.Goes.After(v.now) {
			when = g.Text("now")
		}
		extended := d.Ref
		if d.WithNamespace {
			extended = kube.Namespaces.Ref("", d.home())
		}
		extend := Command{Verb: "extend", Namespace: d.home(), Name: commandName(extended)}
		return []g.Node{
			titled(v.objectLink(d.Ref), strings.TrimSuffix(d.Ref.Kind+" in "+d.Ref.Namespace, " in ")),
			g.Group{when, g.If(d.by.DryRun, badge("info", "Dry run"))},
			titled(g.Text(v.inZone(reason)), strings.TrimSpace(d.by.Ref.String())),
			v.button("Extend", extended.String(), extend, v.extendLengths(d)...),
		}
	})
}
