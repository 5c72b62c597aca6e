package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// The choices for `sleep --for` and `freeze --for`, each with its text. The first is the command's default.
var (
	sleepLengths  = []string{"", "until it next wakes", "1d", "for 1d", "3d", "for 3d"}
	freezeLengths = []string{"2h", "for 2h", "12h", "for 12h", "2d", "for 2d"}
)

// endOf returns when an Override really ends, or else when it asks to. It is zero for one that waits for a wake.
func endOf(o *override.Stored) time.Time {
	if o.Status.ObservedGeneration == o.Generation {
		return instant.OrZero(o.Status.Until)
	}
	return override.AskedUntil(o)
}

// runningOverrides leaves out those that have ended.
func (v *view) runningOverrides() []*override.Stored {
	return filtered(v.status.value.Overrides, func(o *override.Stored) bool {
		return !override.HasEnded(o) && (endOf(o).IsZero() || endOf(o).After(v.now))
	})
}

// awakeUntil returns the end of the namespace's last wake, or zero.
func (v *view) awakeUntil(namespace string) (last time.Time) {
	for _, o := range v.runningOverrides() {
		if o.Namespace == namespace && o.Spec.Effect == v1alpha1.EffectAwake {
			last = instant.Latest(last, endOf(o))
		}
	}
	return last
}

func isFreeze(o *override.Stored) bool {
	return o.Spec.Effect == v1alpha1.EffectFreeze
}

func (v *view) freezeBanners() g.Node {
	freezes := filtered(v.runningOverrides(), isFreeze)
	return g.Map(firstFew(freezes, mostOnOverview), func(o *override.Stored) g.Node {
		where := "Namespace " + o.Namespace + " is"
		if o.Namespace == "" {
			where = "The namespaces of ClusterOverride " + o.Name + " are"
		}
		return banner("info", fmt.Sprintf("%s frozen until %s", where, v.clock(endOf(o))),
			"Nothing shrinks, is deleted or is pruned. Reason: "+cmp.Or(o.Spec.Reason, "none given"))
	})
}

func (v *view) overridesCard(namespace string) g.Node {
	own := filtered(v.runningOverrides(), func(o *override.Stored) bool { return o.Namespace == namespace })
	buttons := h.Div(h.Class("buttons"),
		v.button("Sleep", namespace, Command{Verb: "sleep", Namespace: namespace}, sleepLengths...),
		v.button("Freeze", namespace, Command{Verb: "freeze", Namespace: namespace}, freezeLengths...),
		g.If(slices.ContainsFunc(own, isFreeze),
			v.button("Thaw", namespace, Command{Verb: "thaw", Namespace: namespace})),
	)
	if len(own) == 0 {
		none := v.emptyOr(v.status.extent(), "The namespace has none of its own", "Wake, Sleep and Freeze each write one.")
		return card("Overrides", buttons, none)
	}
	heads := []string{"Override", "Until", "Reason"}
	return card("Overrides", buttons, table(heads, firstFew(own, pageSize), func(o *override.Stored) []g.Node {
		until := "the next wake"
		if end := endOf(o); !end.IsZero() {
			until = v.clock(end)
		}
		return []g.Node{titled(g.Text(string(o.Spec.Effect)), o.Name), g.Text(until), g.Text(o.Spec.Reason)}
	}))
}
