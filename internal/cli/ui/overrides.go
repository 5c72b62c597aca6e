package ui

import (
	"cmp"
	"fmt"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

// The choices for `sleep --for` and `freeze --for`, each with its text. The first is the command's default.
var (
	sleepLengths  = []string{"", "until it next wakes", "1d", "for 1d", "3d", "for 3d"}
	freezeLengths = []string{"2h", "for 2h", "12h", "for 12h", "2d", "for 2d"}
)

func (v *view) runningOverrides() []override.Override {
	return v.status.value.Overrides.Running(v.now)
}

func isFreeze(o override.Override) bool {
	return o.Spec.Effect == v1alpha1.EffectFreeze
}

// whatItHolds is what Upkeep says of an Override, which a maxOverride may cut short for one function or for all.
func (v *view) whatItHolds(o override.Override) string {
	report, _ := v.reportOn(program.IDOf(policy.Ref(o.Stored)))
	return v.inZone(report.Message)
}

func (v *view) freezeBanners() g.Node {
	freezes := filtered(v.runningOverrides(), isFreeze)
	return g.Map(firstFew(freezes, mostOnOverview), func(o override.Override) g.Node {
		where := "Namespace " + o.Namespace + " is"
		if o.Namespace == "" {
			where = "The namespaces of " + o.String() + " are"
		}
		return banner("info", fmt.Sprintf("%s frozen until %s", where, v.clock(o.End)),
			fmt.Sprintf("Reason: %s. By: %s. Status: %s.", cmp.Or(o.Spec.Reason, "none given"), authorOf(o), v.whatItHolds(o)))
	})
}

func authorOf(o override.Override) string {
	return cmp.Or(o.Author(), "not recorded")
}

func (v *view) overridesCard(namespace string) g.Node {
	own := filtered(v.runningOverrides(), func(o override.Override) bool { return o.Namespace == namespace })
	buttons := h.Div(h.Class("buttons"),
		v.button("Sleep", namespace, Command{Verb: "sleep", Namespace: namespace}, sleepLengths...),
		v.button("Freeze", namespace, Command{Verb: "freeze", Namespace: namespace}, freezeLengths...),
		g.If(slices.ContainsFunc(own, isFreeze),
			v.button("Thaw", namespace, Command{Verb: "thaw", Namespace: namespace})),
	)
	if len(own) == 0 {
		ownOverrides := extent{isWhole: v.status.extent().isWhole} // whoever sees the namespace may list those
		none := v.emptyOr(ownOverrides, "The namespace has no Override", "Wake, Sleep and Freeze each write one.")
		return card("Overrides", buttons, none)
	}
	return card("Overrides", buttons, v.overrideTable(firstFew(own, pageSize)))
}

func (v *view) overrideTable(overrides []override.Override) g.Node {
	return table([]string{"Override", "Until", "By", "Reason"}, overrides, func(o override.Override) []g.Node {
		name := g.Text(string(o.Spec.Effect))
		if o.Namespace != "" {
			name = anchor(v.link("/namespaces/"+o.Namespace), string(o.Spec.Effect)+" in "+o.Namespace)
		}
		until := "the next wake"
		if end := o.KnownEnd(); !end.Equal(override.Never) {
			until = v.clock(end)
		}
		return []g.Node{titled(name, o.String()), titled(g.Text(until), v.whatItHolds(o)), g.Text(authorOf(o)), g.Text(o.Spec.Reason)}
	})
}
