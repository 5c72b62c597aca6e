package ui

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/internal/cli/wake"
)

// A Command is one of the command line's, as a button asks for it.
type Command struct {
	// Verb is wake, sleep, freeze, thaw, extend, trigger or drill.
	Verb      string
	Namespace string
	// Name is what the command takes as its argument. For wake it may be empty.
	Name   string
	Length string
}

// mostActions bounds those whose result can still be shown.
const mostActions = 100

// An action is one press of a button.
type action struct {
	id      string
	command Command
	done    chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
	err    error
}

func (a *action) Write(data []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.output.Write(data)
}

func (a *action) isRunning() bool {
	select {
	case <-a.done:
		return false
	default:
		return true
	}
}

type actions struct {
	mu     sync.Mutex
	latest []*action
}

// add returns the action that is running for the same command, if there is one, so that a second press does nothing.
func (all *actions) add(command Command) (_ *action, isNew bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.latest, func(a *action) bool { return a.command == command && a.isRunning() }); i >= 0 {
		return all.latest[i], false
	}
	added := &action{id: rand.Text()[:10], command: command, done: make(chan struct{})}
	all.latest = append(all.latest[max(0, len(all.latest)-mostActions):], added)
	return added, true
}

func (all *actions) hasOneIn(namespace string) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.ContainsFunc(all.latest, func(a *action) bool { return a.command.Namespace == namespace })
}

func (s *Server) run(ctx context.Context, a *action) {
	defer close(a.done)
	a.err = s.cluster.Do(ctx, a.command, a)
	s.Renew() // a result must not stand above a reading from before it
}

func (all *actions) find(id string) *action {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.latest, func(a *action) bool { return a.id == id }); i >= 0 {
		return all.latest[i]
	}
	return nil
}

// act starts a command, and sends the browser back to where the button was. A wake in stages may go on for minutes.
func (s *Server) act(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	command := Command{
		Verb:      r.PostFormValue("verb"),
		Namespace: r.PostFormValue("namespace"),
		Name:      r.PostFormValue("name"),
		Length:    r.PostFormValue("for"),
	}
	// Without a namespace, a command would act in that of the user's context.
	if len(validation.IsDNS1123Label(command.Namespace)) > 0 {
		http.Error(w, "That is not the name of a namespace.", http.StatusBadRequest)
		return
	}

	started, isNew := s.actions.add(command)
	if isNew {
		go s.run(ctx, started)
	}
	select {
	case <-started.done:
	case <-time.After(longestWait):
	}

	back, err := url.Parse(r.PostFormValue("back"))
	if err != nil {
		back = &url.URL{}
	}
	query := back.Query()
	query.Set("action", started.id)
	// Only the path is kept, so that the browser stays here.
	here := url.URL{Path: s.root + path.Clean("/"+strings.TrimPrefix(back.Path, s.root)), RawQuery: query.Encode()}
	http.Redirect(w, r, here.String(), http.StatusSeeOther)
}

// button is a form that runs a command. With pairs of a length and its text, it has a menu for --for.
func (v *view) button(label, object string, command Command, lengths ...string) g.Node {
	hidden := func(name, value string) g.Node { return h.Input(h.Type("hidden"), h.Name(name), h.Value(value)) }
	return h.Form(h.Class("action"), h.Method("post"), h.Action(v.root+"/actions"),
		hidden("back", v.here()),
		hidden("verb", command.Verb),
		hidden("namespace", command.Namespace),
		hidden("name", command.Name),
		h.Button(h.Type("submit"), h.Aria("label", label+" "+object), g.Text(label)),
		g.If(len(lengths) > 0, menu("for", label+" "+object+" for how long", "", lengths...)),
	)
}

// actionResult shows what the command has printed so far, or why it was refused.
func (v *view) actionResult() g.Node {
	a := v.actions.find(v.query.Get("action"))
	if a == nil {
		return nil
	}
	tone, title := "good", "Done"
	var cause []string
	switch {
	case a.isRunning():
		tone, title = "info", "Requested"
		v.isBusy = true
	case errors.Is(a.err, wake.ErrNothingToWake):
		tone, title, cause = "warn", "Nothing to wake", []string{a.err.Error()}
	case a.err != nil:
		tone, title, cause = "bad", "That did not work", strings.Split(a.err.Error(), "\n")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	lines := slices.Concat(cause, strings.Split(strings.TrimSpace(a.output.String()), "\n"))
	return h.Div(h.ID("result"), h.Class("banner "+tone), h.Role("status"),
		h.Strong(g.Text(title)),
		h.A(h.Class("dismiss"), h.Href(v.here()), g.Text("Dismiss")),
		g.Map(lines, func(line string) g.Node { return g.If(line != "", h.P(g.Text(v.inZone(line)))) }),
	)
}
