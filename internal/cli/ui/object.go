package ui

import (
	"cmp"
	"net/http"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/why"
	"upkeep.dev/upkeep/internal/kube"
)

// This file is the view of one object: what `why` says of it, and what has been done to it.

// commandName is an object's name as commands take it.
func commandName(ref kube.Ref) string {
	return ref.GVR().GroupResource().String() + "/" + ref.Name
}

// objectLink leads to an object's view. That of a Namespace is under its own name.
func (v *view) objectLink(ref kube.Ref) g.Node {
	return anchor(v.link(path.Join("/namespaces", cmp.Or(ref.Namespace, ref.Name), commandName(ref))), ref.Name)
}

func (v *view) readExplanation() {
	r := v.request
	if namespace := r.PathValue("namespace"); len(validation.IsDNS1123Label(namespace)) == 0 {
		v.explanation.value, v.explanation.err = v.cluster.Explain(r.Context(), namespace, r.PathValue("kind")+"/"+r.PathValue("name"))
	}
}

func (v *view) object() page {
	report, err := v.explanation.value, v.explanation.err
	if err != nil && !apierrors.IsNotFound(err) {
		return page{title: "Not known", code: http.StatusServiceUnavailable, body: []g.Node{
			banner("bad", "The object cannot be explained", err.Error()),
		}}
	}
	if report == nil {
		return v.notFound()
	}
	namespace := v.request.PathValue("namespace")
	return page{title: report.Name, subtitle: report.Kind, section: "/week", body: []g.Node{
		card("Why", anchor(v.link("/namespaces/"+namespace), "All of "+namespace), g.Map(report.Answers, func(a why.Answer) g.Node {
			return h.Article(h.Class("job"), h.H3(g.Text("It "+a.State)), v.answer(a),
				g.If(a.Command != "", h.P(muted("To change that: "), h.Code(g.Text(a.Command)))))
		})),
		card("History", nil, v.historyTable(v.status.value.HistoryOf(report.ID))),
	}}
}

func (v *view) answer(a why.Answer) g.Node {
	next := "Next: "
	if !a.NextTime.IsZero() {
		next = "Next, " + v.clock(a.NextTime) + ": "
	}
	return g.Group{
		g.If(a.Cause != "", h.P(muted("Because: "), g.Text(v.inZone(a.Cause)))),
		g.If(a.Next != "", h.P(muted(next), g.Text(v.inZone(a.Next)))),
	}
}

func (v *view) historyTable(history []status.Action) g.Node {
	if len(history) == 0 {
		return v.emptyOr(v.status.extent(), "No action names it",
			"A policy keeps its last 20 actions, and names the first few objects of each.")
	}
	return table([]string{"When", "What", "Policy"}, history, func(action status.Action) []g.Node {
		when := titled(v.relative(action.Time.Time), v.clock(action.Time.Time))
		return []g.Node{when, g.Text(v.inZone(action.Message)), v.policyName(action.By)}
	})
}
