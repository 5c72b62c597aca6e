// Package ui is the page of `upkeep ui`. It draws what `status`, `plan`, `backups` and `savings` work out, and decides nothing.
//
// It builds its HTML with gomponents, which escapes all text. html/template would keep the linker
// from dropping unused methods, and so cost each function a fifth more memory.
package ui

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	g "maragu.dev/gomponents"

	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/why"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

//go:embed static
var static embed.FS

// A Cluster is what the page shows and does. All of it is the commands' own code, with the user's own rights.
type Cluster struct {
	// Name is for the page's header.
	Name string
	// Namespace is the only one that is shown, or empty for all.
	Namespace string
	Now       func() time.Time

	Status    Reader[*Status]
	Backups   Reader[[]*run.Schedule]
	Deletions Reader[*forecast.Forecast]
	Coverage  Reader[[]backups.Coverage]
	// Explain is `why`, for a name like deployment/web.
	Explain func(ctx context.Context, namespace, name string) (*why.Report, error)
	// Do runs a command, and writes what that prints.
	Do func(ctx context.Context, command Command, out io.Writer) error
}

// Status is what `status` and `savings` read.
type Status struct {
	*status.Report
	Scales    []*policy.Scale
	Overrides override.All
}

// A Server is the handler of the whole page.
type Server struct {
	cluster Cluster
	// hosts are the values of the Host header that are ours.
	hosts []string
	// root starts every path, and is a secret. It keeps out other sites, and other users of the machine.
	// A cookie would not do, since a browser sends that to every port of 127.0.0.1.
	root string

	status    *cache[*Status]
	backups   *cache[[]*run.Schedule]
	deletions *cache[*forecast.Forecast]
	coverage  *cache[[]backups.Coverage]
	actions   actions
	// drawing is held while a view is made, since the functions' deciding code is not written to share its values.
	drawing sync.Mutex

	routes http.Handler
}

// newServer returns the server for a listener at that address on loopback. What it starts ends with ctx.
func newServer(ctx context.Context, cluster Cluster, address *net.TCPAddr) *Server {
	s := &Server{
		cluster:   cluster,
		hosts:     []string{address.String(), net.JoinHostPort("localhost", strconv.Itoa(address.Port))},
		root:      "/" + rand.Text(),
		status:    newCache(ctx, cluster.Status),
		backups:   newCache(ctx, cluster.Backups),
		deletions: newCache(ctx, cluster.Deletions),
		coverage:  newCache(ctx, cluster.Coverage),
	}
	mux := http.NewServeMux()
	get := func(path string, handler http.Handler) {
		mux.Handle("GET "+s.root+path, http.StripPrefix(s.root, handler))
	}
	get("/static/", http.FileServerFS(static))
	get("/{$}", s.show((*view).overview))
	get("/week", s.show((*view).week))
	get("/namespaces/{namespace}", s.show((*view).namespace))
	get("/namespaces/{namespace}/{kind}/{name}", s.show((*view).object, (*view).readExplanation))
	get("/coverage", s.show((*view).backupCoverage, (*view).readCoverage))
	get("/savings", s.show((*view).savings))
	get("/backups", s.show((*view).backupSchedules))
	get("/backups/{namespace}/{name}", s.show((*view).backupSchedule))
	get("/deletions", s.show((*view).upcomingDeletions))
	get("/jobs", s.show((*view).spreadJobs))
	get("/policies", s.show((*view).policies))
	get("/", s.show((*view).notFound))
	mux.HandleFunc("POST "+s.root+"/actions", func(w http.ResponseWriter, r *http.Request) { s.act(ctx, w, r) })
	s.routes = http.NewCrossOriginProtection().Handler(mux)
	return s
}

// Address is that of the first view. Whoever has it acts with the user's rights.
func (s *Server) Address() string {
	return "http://" + s.hosts[0] + s.root + "/"
}

// Renew reads the cluster, so that the next view is quick, and shows nothing older.
func (s *Server) Renew() {
	var reads sync.WaitGroup
	reads.Go(s.status.renew)
	reads.Go(s.backups.renew)
	reads.Go(s.deletions.renew)
	reads.Wait()
}

// contentPolicy lets the page load nothing from outside, run no inline script, and be framed by no other.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A site can make its own name lead to loopback, and the browser would then take this page for that site's.
	if !slices.Contains(s.hosts, r.Host) {
		http.Error(w, "This page answers only at "+s.hosts[0], http.StatusForbidden)
		return
	}
	start := r.URL.Path[:min(len(s.root), len(r.URL.Path))]
	if subtle.ConstantTimeCompare([]byte(start), []byte(s.root)) != 1 {
		http.Error(w, "Open the whole address that upkeep ui has printed. It is new at each start.", http.StatusForbidden)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin") // the address has the secret
	header.Set("Cache-Control", "no-store")
	s.routes.ServeHTTP(w, r)
}

// show serves one view. Reads are those that only it needs.
func (s *Server) show(draw func(*view) page, reads ...func(*view)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := s.newView(r)
		for _, read := range reads {
			read(v)
		}
		s.drawing.Lock()
		defer s.drawing.Unlock()
		drawn := v.drawOrExplain(draw)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(cmp.Or(drawn.code, http.StatusOK))
		_ = v.document(drawn).Render(w) // the browser has gone, and there is nobody to tell
	}
}

// drawOrExplain keeps one object that the code does not expect from looking like a server that has stopped.
func (v *view) drawOrExplain(draw func(*view) page) (drawn page) {
	defer func() {
		if cause := recover(); cause != nil {
			fault := banner("bad", "This view has a bug; please report it", fmt.Sprint(cause))
			drawn = page{title: "Error", code: http.StatusInternalServerError, body: []g.Node{fault}}
		}
	}()
	return draw(v)
}
