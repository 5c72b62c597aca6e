package ui

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/why"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// A view is the making of one page.
type view struct {
	*Server
	request *http.Request
	query   url.Values
	now     time.Time
	zone    *time.Location

	// These have the same names as the caches that they come from.
	status    reading[*Status]
	backups   reading[[]*run.Schedule]
	deletions reading[*forecast.Forecast]
	// These two are read only for the view that shows them.
	coverage      reading[[]backups.Coverage]
	explanation   reading[*why.Report]
	needsCoverage bool

	// problems are faults in the address, such as a bad price.
	problems []string
	// isBusy has the browser look again soon.
	isBusy bool
}

// A page is what one route shows.
type page struct {
	title, subtitle string
	// section is the path of its entry in the menu.
	section string
	body    []g.Node
	code    int
}

func (s *Server) newView(r *http.Request) *view {
	ctx, cancel := context.WithTimeout(r.Context(), longestWait)
	defer cancel()
	v := &view{Server: s, request: r, query: r.URL.Query()}
	var reads sync.WaitGroup
	reads.Go(func() { v.status = s.status.get(ctx) })
	reads.Go(func() { v.backups = s.backups.get(ctx) })
	reads.Go(func() { v.deletions = s.deletions.get(ctx) })
	reads.Wait()

	v.now = s.cluster.Now().Truncate(time.Second)
	v.status.value = cmp.Or(v.status.value, &Status{Report: &status.Report{}})
	v.deletions.value = cmp.Or(v.deletions.value, &forecast.Forecast{})
	var err error
	if v.zone, err = schedule.Zone(cmp.Or(v.query.Get("tz"), v.zones()[0])); err != nil {
		v.zone = time.UTC
		v.problems = append(v.problems, err.Error())
	}
	return v
}

// zones are those of the policies, the most usual first, and UTC.
func (v *view) zones() []string {
	counts := map[string]int{"UTC": 0}
	seen := sets.New[*rules.Policy]()
	for _, w := range v.status.value.Workloads {
		seen.Insert(w.Policies...)
	}
	for p := range seen {
		counts[cmp.Or(p.Spec.TimeZone, "UTC")]++
	}
	for _, s := range v.backups.value {
		if s.Invalid == nil {
			counts[cmp.Or(s.Spec.TimeZone, "UTC")]++
		}
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// link returns the address of a view, in the zone that the user has chosen. Pairs are the keys and values of its query.
func (v *view) link(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(append([]string{"tz", v.query.Get("tz")}, pairs...), 2) {
		query.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: v.root + path, RawQuery: query.Encode()}).String()
}

// here returns the address of this view with some changes, and without the result of a button.
func (v *view) here(changes ...string) string {
	var pairs []string
	for key := range v.query {
		pairs = append(pairs, key, v.query.Get(key))
	}
	return v.link(path.Clean(v.request.URL.Path), slices.Concat(pairs, changes, []string{"action", ""})...)
}

// clock writes a time in the view's zone, with its date unless that is within a week.
func (v *view) clock(t time.Time) string {
	switch distance := t.Sub(v.now).Abs(); {
	case distance < 6*duration.Day:
		return t.In(v.zone).Format("Mon 15:04")
	case distance > 300*duration.Day:
		return t.In(v.zone).Format("Mon 2 Jan 2006 15:04")
	}
	return t.In(v.zone).Format("Mon 2 Jan 15:04")
}

var timeInUTC = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// inZone rewrites the times in a message of the commands, which are in UTC.
func (v *view) inZone(message string) string {
	return timeInUTC.ReplaceAllStringFunc(message, func(text string) string {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return v.clock(t)
		}
		return text
	})
}

// relative writes a time like "in 3h" or "5m ago", and has the exact one as its title.
func (v *view) relative(t time.Time) g.Node {
	if t.IsZero() {
		return muted("–")
	}
	return h.Time(h.DateTime(instant.Format(t)), h.Title(v.clock(t)+" "+v.zone.String()), g.Text(wording.Relative(t, v.now)))
}

// matches reports whether any of the texts has what the user is looking for.
func (v *view) matches(texts ...string) bool {
	wanted := strings.ToLower(strings.TrimSpace(v.query.Get("q")))
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), wanted) })
}

func (v *view) notFound() page {
	if v.status.at.IsZero() || v.backups.at.IsZero() {
		return page{title: "Not known", code: http.StatusServiceUnavailable, body: []g.Node{card("", nil, notKnown())}}
	}
	return page{title: "Not found", code: http.StatusNotFound, body: []g.Node{
		card("", nil, empty("There is no such page", "It may have been deleted, or be in a namespace that this page does not show.")),
	}}
}
