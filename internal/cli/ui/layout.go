package ui

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

var sections = []struct{ path, name string }{
	{"/", "Overview"}, {"/week", "Week"}, {"/savings", "Savings"}, {"/backups", "Backups"},
	{"/coverage", "Coverage"}, {"/deletions", "Deletions"}, {"/jobs", "Spread Jobs"}, {"/policies", "Policies"},
}

// How often the browser loads the view again.
const (
	usualRefresh = 10 * time.Second
	busyRefresh  = time.Second
)

// oldAfter is the age at which a reading gets a banner. While someone looks, only a slow read lets one get so old.
const oldAfter = longestRest + 2*usualRefresh

func (v *view) document(p page) g.Node {
	// These two find out whether the page is busy.
	result, banners := v.actionResult(), v.banners()
	refresh := usualRefresh
	if v.isBusy {
		refresh = busyRefresh
	}
	seconds := strconv.Itoa(int(refresh.Seconds()))
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.TitleEl(g.Text(p.title+" · Upkeep")),
			h.Link(h.Rel("icon"), h.Href(v.root+"/static/icon.svg")),
			h.Link(h.Rel("stylesheet"), h.Href(v.root+"/static/page.css")),
			h.Script(h.Src(v.root+"/static/page.js"), h.Defer()),
			h.NoScript(h.Meta(g.Attr("http-equiv", "refresh"), h.Content("60"))),
		),
		h.Body(
			h.A(h.Class("skip"), h.Href("#main"), g.Text("Skip to the content")),
			v.header(p.section),
			h.Div(h.ID("offline"), h.Class("banner bad"), h.Role("alert"), h.Hidden("hidden"),
				h.Strong(g.Text("upkeep ui has stopped")),
				h.P(g.Text("This is what it last showed. Start it again, and open its new address."))),
			h.Div(h.ID("paused"), h.Class("banner warn"), h.Role("status"), h.Hidden("hidden"),
				h.Strong(g.Text("This view is not up to date")),
				h.P(g.Text("It waits while you select, choose or type in it."))),
			h.Main(h.ID("main"), h.TabIndex("-1"), h.Data("refresh", seconds),
				h.Div(h.Class("heading"), h.H1(g.Text(p.title)), g.If(p.subtitle != "", h.P(g.Text(p.subtitle)))),
				h.Div(h.ID("banners"), result, banners, v.freezeBanners()), g.Group(p.body), v.footer(),
			),
		),
	))
}

func (v *view) header(current string) g.Node {
	var links g.Group
	for _, section := range sections {
		links = append(links, h.A(h.Href(v.link(section.path)), g.If(section.path == current, h.Aria("current", "page")),
			g.Text(section.name)))
	}
	scope := "all namespaces"
	if v.cluster.Namespace != "" {
		scope = "namespace " + v.cluster.Namespace
	}
	return h.Header(h.Div(
		h.A(h.Class("brand"), h.Href(v.link("/")), h.Img(h.Src(v.root+"/static/icon.svg"), h.Alt("")), g.Text("Upkeep")),
		h.Nav(h.Aria("label", "Views"), links),
		h.Span(h.Class("scope"), g.Text(v.cluster.Name+" · "+scope)),
	))
}

// banners say which parts of the cluster could not be read, so that a gap is not taken for good news.
func (v *view) banners() g.Node {
	var all g.Group
	for _, problem := range v.problems {
		all = append(all, banner("bad", "The address has a fault", problem))
	}
	add := func(what string, at time.Time, err error) {
		switch {
		case err != nil && at.IsZero():
			all = append(all, banner("bad", what+" cannot be read", err.Error()))
		case err != nil:
			all = append(all, banner("bad", fmt.Sprintf("%s cannot be read, and are shown as of %s", what, v.clock(at)), err.Error()))
		case at.IsZero():
			v.isBusy = true
			all = append(all, banner("info", what+" are being read", "The page fills in by itself."))
		case time.Since(at) > oldAfter:
			v.isBusy = true
			all = append(all, banner("info", fmt.Sprintf("%s are shown as of %s", what, v.clock(at)), "They are being read again."))
		}
	}
	add("Policies and workloads", v.status.at, v.status.err)
	add("Backups", v.backups.at, v.backups.err)
	add("Deletions", v.deletions.at, v.deletions.err)
	if v.needsCoverage {
		add("Volumes", v.coverage.at, v.coverage.err)
	}
	if gaps := slices.Concat(v.status.gaps, v.backups.gaps, v.deletions.gaps); len(gaps) > 0 {
		all = append(all, banner("warn", "Not everything could be read", wording.FirstFew(gaps, "; ")))
	}
	return all
}

func (v *view) footer() g.Node {
	warnings := sets.List(sets.New(slices.Concat(v.status.warnings, v.backups.warnings, v.deletions.warnings, v.coverage.warnings)...))
	var zones g.Group
	for _, name := range v.zones() {
		if name != v.zone.String() && len(zones) < wording.Few {
			zones = append(zones, h.A(h.Href(v.here("tz", name)), g.Text(name)))
		}
	}
	read := instant.Earliest(v.status.at, v.backups.at, v.deletions.at)
	return h.Footer(
		h.P(
			g.Iff(!read.IsZero(), func() g.Node { return g.Textf("Read at %s. ", read.In(v.zone).Format(time.TimeOnly)) }),
			g.Textf("Times are in %s. ", v.zone), g.If(len(zones) > 0, g.Text("Show them in")), zones,
		),
		g.If(len(warnings) > 0, h.Details(h.ID("left-out"),
			h.Summary(g.Textf("Some things are left out (%d)", len(warnings))),
			h.Ul(g.Map(warnings, func(warning string) g.Node { return h.Li(g.Text(warning)) })),
		)),
	)
}
