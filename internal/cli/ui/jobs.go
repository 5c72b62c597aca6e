package ui

import (
	"cmp"
	"fmt"
	"path"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/status"
)

var jobTones = map[string]string{"Complete": "good", "Running": "info", "Failed": "bad", "Lost": "bad", "HeldUp": "warn"}

func jobBadge(state string) g.Node {
	return badge(cmp.Or(jobTones[state], "plain"), state)
}

func (v *view) spreadJobs() page {
	jobs, pager := paged(v, filtered(v.status.value.Spread,
		func(job status.SpreadJob) bool { return v.matches(job.Namespace, job.Name) }))
	list := v.emptyOr(v.status.extent(), "No Job is spread",
		"A Job with managedBy: "+v1alpha1.SpreadManager+" is split across the member clusters.")
	if len(jobs) > 0 {
		list = g.Map(jobs, v.spreadJob)
	}
	return page{title: "Spread Jobs", subtitle: "Jobs that run across clusters, with their shares.", section: "/jobs",
		body: []g.Node{card("Jobs", v.filter("Name or namespace"), list, pager)}}
}

func (v *view) spreadJob(job status.SpreadJob) g.Node {
	return h.Article(h.Class("job"),
		h.H3(g.Text(path.Join(job.Namespace, job.Name)), jobBadge(job.State)),
		g.If(job.Message != "", h.P(h.Class("muted"), g.Text(v.inZone(job.Message)))),
		g.If(len(job.Shares) > 0, table([]string{"Member", "State", "Progress", "Logs"}, job.Shares, func(s status.Share) []g.Node {
			bar := h.Progress(h.Max(fmt.Sprint(s.Completions)), h.Value(fmt.Sprint(s.Succeeded)), h.Aria("label", "Progress in "+s.Member))
			return []g.Node{g.Text(s.Member), jobBadge(s.State), titled(g.If(s.Completions > 0, bar), s.Progress()), h.Code(g.Text(s.Logs))}
		})),
	)
}
