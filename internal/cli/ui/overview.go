package ui

import (
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/savings"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/wording"
)

// mostOnOverview is how many rows of each list the first page has.
const mostOnOverview = 6

// A concern is something that needs attention.
type concern struct {
	program.ID
	tone, reason, message string
}

// concerns returns the faults, which are what fails `status --check`, and then the warnings.
func (v *view) concerns() (faults, warnings []concern) {
	for _, p := range v.status.value.Policies {
		if !p.Healthy {
			faults = append(faults, concern{p.ID, "bad", p.Reason, p.Message})
		}
		if len(p.Warnings) > 0 {
			warnings = append(warnings, concern{p.ID, "warn", wording.Count(len(p.Warnings), "warning"), p.Warnings[0]})
		}
	}
	for _, job := range v.status.value.Spread {
		if job.State == "HeldUp" {
			warnings = append(warnings, concern{job.ID, "warn", job.State, job.Message})
		}
	}
	return append(faults, v.strandedConcerns(v.status.value.Stranded)...), warnings
}

func (v *view) strandedConcerns(stranded []status.Stranded) []concern {
	var all []concern
	for _, s := range stranded {
		all = append(all, concern{s.ID, "bad", "Left resized", "It is " + s.Explain()})
	}
	return all
}

func (v *view) concernList(concerns []concern) g.Node {
	return h.Ul(h.Class("concerns"), g.Map(concerns, func(c concern) g.Node {
		return h.Li(badge(c.tone, c.reason), titled(anchor(v.linkTo(c.ID), c.String()), v.inZone(c.message)))
	}))
}

func (v *view) overview() page {
	faults, warnings := v.concerns()
	concerns := slices.Concat(faults, warnings)
	attention := empty("All is well", "Every policy is healthy, and no workload is left resized.")
	switch {
	case len(concerns) > 0:
		attention = v.concernList(firstFew(concerns, mostOnOverview))
	case !v.status.extent().isWhole:
		attention = notKnown()
	case len(v.status.warnings) > 0:
		attention = empty("No fault in what you may see", wording.FirstFew(v.status.warnings, "; "))
	case len(v.status.value.Policies) == 0:
		attention = empty("No policies that you can see", "Apply one from examples/, or convert yours with: upkeep import --from-cluster")
	}
	environments := v.environments()
	deletions, overrides := v.allDeletions(), v.runningOverrides()
	more := func(count int, address string) g.Node {
		return g.If(count > 0, anchor(address, "All "+savings.Number(float64(count))))
	}

	return page{title: "Overview", section: "/", body: []g.Node{
		v.overviewTiles(faults, warnings, environments, deletions),
		card("The week", more(len(environments), v.link("/week")), v.environmentTimeline(firstFew(environments, mostOnOverview))),
		h.Div(h.Class("columns"),
			card("Needs attention", anchor(v.link("/policies", "state", "attention"), "Policies"), attention),
			card("Savings", anchor(v.link("/savings"), "Details"),
				v.savingsChart(savings.New(v.status.value.Scales, 14, savings.Prices{}, v.now))),
		),
		g.If(len(overrides) > 0, card("Overrides", more(len(overrides), v.link("/policies", "q", "Override")),
			v.overrideTable(firstFew(overrides, mostOnOverview)))),
		g.If(len(v.backups.value) > 0,
			card("Backups", more(len(v.backups.value), v.link("/backups")), v.backupTable(firstFew(v.backups.value, mostOnOverview)))),
		g.If(len(deletions) > 0,
			card("About to be deleted", more(len(deletions), v.link("/deletions")), v.deletionTable(firstFew(deletions, mostOnOverview)))),
	}}
}

func (v *view) overviewTiles(faults, warnings []concern, environments []*environment, deletions []deletion) g.Node {
	count := func(n int) string { return savings.Number(float64(n)) }
	outOf := func(n, all int) string { return count(n) + " of " + count(all) }
	// What has not been read must not look like good news.
	known := func(at time.Time, figure string) string {
		if at.IsZero() {
			return "–"
		}
		return figure
	}
	badIf := func(isBad bool) string {
		if isBad {
			return "bad"
		}
		return "plain"
	}

	scaled := filtered(environments, func(e *environment) bool { return len(e.workloads) > 0 })
	asleep := filtered(scaled, func(e *environment) bool { return e.state() == stateAsleep })
	week := savings.New(v.status.value.Scales, 7, savings.Prices{}, v.now).Total
	schedules := filtered(v.status.value.Policies, func(p status.PolicyReport) bool { return p.Kind == policy.BackupSchedules.Kind })
	healthy := filtered(schedules, func(p status.PolicyReport) bool { return p.Healthy })
	verified := filtered(v.backups.value, v.isProven)
	live := filtered(deletions, func(d deletion) bool { return !d.by.DryRun && d.Blocked == "" })
	soon := filtered(live, func(d deletion) bool { return d.Goes.Before(v.now.Add(duration.Day)) })

	at := v.status.at
	return h.Div(h.Class("tiles"),
		tile(v.link("/policies", "state", "attention"), badIf(len(faults) > 0), "Needs attention",
			known(at, count(len(faults))), count(len(warnings))+" with warnings"),
		tile(v.link("/week", "state", stateAsleep), "plain", "Namespaces asleep",
			known(at, outOf(len(asleep), len(scaled))), wording.Count(v.freedNow().Replicas, "replica")+" freed now"),
		tile(v.link("/savings", "since", "7d"), "plain", "CPU hours freed",
			known(at, savings.Number(week.CPUHours)), "of requests, in 7 days"),
		tile(v.link("/backups"), badIf(len(healthy) < len(schedules)), "Backups healthy",
			known(at, outOf(len(healthy), len(schedules))), count(len(verified))+" proven to restore"),
		tile(v.link("/deletions"), "plain", "Deletions in 24 hours",
			known(v.deletions.at, count(len(soon))), count(len(live))+" in 7 days"),
	)
}
