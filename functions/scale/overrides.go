package scale

import (
	"cmp"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/wording"
)

// This file tells each Override how far it has got with the namespace's targets.

func (n *namespaceWork) summarizeOverrides() []reconcile.Summary {
	all := n.seen.overrides
	summaries := all.Summaries(n.Name, override.Scale, n.Now)
	if n.pass.InSweep {
		summaries = append(summaries, all.Summaries(reconcile.Everywhere, override.Scale, n.Now)...)
	}
	for _, summary := range summaries {
		s := summary.(*override.Summary)
		i := slices.IndexFunc(n.Overrides, func(o override.Override) bool { return o.Stored == s.Stored() })
		if i >= 0 && n.Overrides[i].Spec.Effect != v1alpha1.EffectFreeze {
			n.addTargetsTo(s, n.Overrides[i])
		}
	}
	return summaries
}

func (n *namespaceWork) addTargetsTo(s *override.Summary, o override.Override) {
	for _, work := range n.targets {
		var results []target.Result
		t := work.target
		for _, p := range t.LivePolicies() {
			results = append(results, work.resultsFor(p)...)
		}
		if len(t.LivePolicies()) > 0 && !t.IsMarkedKeep() {
			s.AddTarget(t.StateUnder(o, results, n.Now), t.EndOf(o, t.LivePolicies()))
		}
	}
	// A kind that cannot be read may have targets that sleep on.
	for p, found := range n.findings {
		for i, match := range found.matches {
			if kinds.IsUnread(match.Err) && p.IsLive() {
				entry, message := p.Selectors[i], wording.Shorten(match.Err.Error())
				described := v1alpha1.OverrideTarget{Kind: entry.Kind, Namespace: n.Name, Name: cmp.Or(entry.Name, "*"), Message: message}
				described.State = v1alpha1.TargetFailed
				s.AddTarget(described, target.Target{}.EndOf(o, []*rules.Policy{p}))
			}
		}
	}
}
