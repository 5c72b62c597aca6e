package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestEventTypesReachASink(t *testing.T) {
	b := harness.New(t, hub)
	var seen sync.Map
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		seen.Store(r.Header.Get("Ce-Type"), true)
	}))
	t.Cleanup(sink.Close)
	// A ping waits for work that is due within the lead, which by default takes in every poll of a running Job.
	u := serve(b, "K_SINK="+sink.URL, "UPKEEP_ALARM_LEAD=1s")

	causeScaleEvents(b, u)
	causeCleanupEvents(b, u)
	causeBackupEvents(b, u)
	causeSpreadEvents(b, u)

	pinned := readList(t, "events-at-sink.txt")
	b.Eventually("event types that the sink has not seen", func() any {
		var missing []string
		for _, eventType := range pinned {
			if _, found := seen.Load(eventType); !found {
				missing = append(missing, eventType)
			}
		}
		return missing
	}, "[]")
}

func causeScaleEvents(b *harness.Bed, u *testbed.Upkeep) {
	b.Deployment("web", 3)
	b.Deployment("api", 3)
	b.Policy("ScaleSchedule", "night", enforcedSleep+", dryRun: true")
	ping(b, u)

	const api = `targets: [{apiVersion: apps/v1, kind: Deployment, name: api}]`
	b.Policy("ScaleSchedule", "night", enforcedSleep)
	b.Policy("ScaleSchedule", "autoscaled", api+`, autoscaler: {maxReplicas: 5}`)
	b.Policy("ScaleSchedule", "invalid", api+`, rules: [{name: night, schedule: never, replicas: 0}]`)
	ping(b, u)
}

func causeCleanupEvents(b *harness.Bed, u *testbed.Upkeep) {
	const spec = `namePattern: old, succeeded: {ttl: 1h}`
	b.FinishedJob("old", batchv1.JobComplete, time.Now().Add(-2*time.Hour))
	b.Policy("CleanupPolicy", "tidy", spec+", dryRun: true")
	ping(b, u)

	b.Policy("CleanupPolicy", "tidy", spec)
	ping(b, u)

	b.Policy("CleanupPolicy", "invalid", `namePattern: "[", succeeded: {ttl: 1h}`)
	ping(b, u)
}

func causeBackupEvents(b *harness.Bed, u *testbed.Upkeep) {
	const template = `template: {apiVersion: batch/v1, kind: Job, spec: {template: ` + harness.PodTemplate + `}}`
	b.Policy("BackupSchedule", "invalid", `schedule: never, `+template)
	b.Policy("BackupSchedule", "warned", `schedule: "@date 2101-01-01", excludeCalendars: [absent], `+template)
	// This schedule's only slot is past, so its backups come from run-now alone.
	b.Policy("BackupSchedule", "db", `schedule: "@date 2001-01-01 00:00:00", retention: {keepLast: 1, notice: 0s}, `+template)

	// The second success pushes the first out of retention.
	for _, ago := range []time.Duration{2 * time.Second, time.Second} {
		slot := time.Now().Add(-ago).UTC()
		b.Run("annotate", "--overwrite", "backupschedule", "db", "upkeep.dev/run-now="+slot.Format(time.RFC3339))
		ping(b, u)
		b.End("db-"+slot.Format("20060102t150405"), corev1.PodSucceeded)
		ping(b, u)
	}
}

func causeSpreadEvents(b *harness.Bed, u *testbed.Upkeep) {
	member := memberBed(b)
	b.Apply("%s", testbed.MemberYAML("east", testbed.Kubeconfig(memberAccount), ""))
	for _, name := range []string{"completes", "fails", "moves"} {
		b.Job(name, "managedBy: upkeep.dev/spread")
	}
	b.Eventually("shares", func() any {
		ping(b, u)
		return member.Names(kube.Jobs)
	}, "[completes fails moves]")

	member.End("completes", corev1.PodSucceeded)
	member.End("fails", corev1.PodFailed)
	ping(b, u)

	b.Run("delete", "membercluster", "east")
	ping(b, u)
}

// These types cost more to cause, so this checks only that the code still has the name that each is made from.
func TestOtherEventTypesAreNamedInTheSource(t *testing.T) {
	shared := stringLiterals(t, harness.Path("internal"))
	for _, eventType := range readList(t, "events-in-source.txt") {
		function, outcome, _ := strings.Cut(strings.TrimPrefix(eventType, "dev.upkeep."), ".")
		name := strings.ToUpper(outcome[:1]) + outcome[1:]
		own := stringLiterals(t, harness.Path("functions", function))
		if !own[name] && !shared[name] {
			t.Errorf("%s: no code under functions/%s or internal has the string %q", eventType, function, name)
		}
	}
}

// stringLiterals returns the strings in all Go files below a folder, tests aside.
func stringLiterals(t *testing.T, folder string) map[string]bool {
	t.Helper()
	literals := map[string]bool{}
	must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			literal, isLiteral := node.(*ast.BasicLit)
			if isLiteral && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value) // The parser has checked the quoting.
				literals[text] = true
			}
		}
		return nil
	}))
	return literals
}
