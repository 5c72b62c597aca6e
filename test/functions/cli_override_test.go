package functions

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/diff"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// keepRunning has the functions answer, by the real clock, until the test ends.
func keepRunning(t *testing.T, rigs ...*harness.Rig) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, r := range rigs {
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
				_, _ = r.AtTime(time.Time{}).TryPass(r.NS)
			}
		})
	}
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
}

// whileStagesRun plays the controllers of an environment until the command returns. It also returns each state that it has seen.
func whileStagesRun(u *cliUser, args ...string) (output string, states []string) {
	b := u.bed
	done := make(chan string, 1)
	go func() { done <- u.upkeep(args...) }()
	for isDone := false; !isDone; {
		select {
		case output = <-done:
			isDone = true
		case <-time.After(200 * time.Millisecond):
		}
		state := awake(b)
		states = slices.Compact(append(states, fmt.Sprint(state)))
		for _, name := range []string{"app", "edge"} {
			if slices.Contains(state, name) == (b.Replicas(name) > 0) {
				b.RunPods(name)
			}
		}
		b.RunPostgres("db", !slices.Contains(state, "db"))
	}
	return output, states
}

// inDevelopment returns a user with only edit, in an environment under a cluster policy whose slots are days away.
func inDevelopment(r *harness.Rig, more string) (_ *cliUser, morning time.Time) {
	morning = time.Now().AddDate(0, 0, 3).Truncate(time.Hour).UTC()
	addEnvironment(r.Bed)
	everywhere(r, "%s, rules: [{name: morning, %s, restore: true}, {name: night, %s, replicas: 0}], %s",
		threeStages, harness.OnceAt(morning), harness.OnceAt(morning.Add(time.Hour)), more)
	return newEditor(r.Bed), morning
}

func TestATeamWithOnlyEditPutsItsEnvironmentToSleepAndWakesIt(t *testing.T) {
	r := scaling(t)
	editor, morning := inDevelopment(r, "")
	keepRunning(t, r)

	output, states := whileStagesRun(editor, "sleep", "--reason", "offsite")
	r.Contains(output, "Cluster "+r.NS+"/db, asleep until "+instant.Format(morning), "exit 0")
	r.Equal("the way down", states[len(states)-3:], "[[db app] [db] []]")
	r.Contains(editor.upkeep("why", "deploy/app"),
		"is asleep; its original size is 2", `("offsite")`, instant.Format(morning), "upkeep wake -n "+r.NS+" --for 4h", "exit 0")
	r.Contains(editor.upkeep("why", "namespace/"+r.NS), "has been put to sleep")

	output, states = whileStagesRun(editor, "wake", "--for", "4h")
	r.Contains(output, "Cluster "+r.NS+"/db, awake until", "Deployment "+r.NS+"/edge, awake until", "exit 0")
	r.Equal("the way up", states[len(states)-3:], "[[db] [db app] [db app edge]]")
	r.Contains(editor.upkeep("status", "--check"), "it keeps 3 workloads awake until", "exit 0")
	r.Contains(editor.upkeep("wake", "--for", "30d"), "and no longer, since ClusterScaleSchedule "+r.NS+" has maxOverride 7d", "exit 1")
}

func TestATeamIsToldWhatDidNotHappen(t *testing.T) {
	r := scaling(t)
	editor, _ := inDevelopment(r, "")
	r.Contains(editor.upkeep("sleep"), "nothing sleeps yet", "exit 1")
	r.Run("delete", "overrides", "--all")
	keepRunning(t, r)

	r.Contains(editor.upkeep("freeze", "--for", "1h", "--reason", "incident"), "there is no shrinking or deleting or pruning until", "exit 0")
	r.Contains(editor.upkeep("sleep"), "Cluster "+r.NS+`/db: the freeze of Override freeze-`, `("incident")`, "exit 1")
	r.Equal("awake in the freeze", awake(r.Bed), "[db app edge]")

	r.Policy("ClusterOverride", r.NS, "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, effect: Freeze, until: %q, reason: secret",
		r.NS, "2101-01-01T00:00:00Z")
	output := editor.upkeep("thaw")
	r.Contains(output, "it has ended", "still frozen: ClusterOverride "+r.NS+" lasts until", "exit 1")
	r.Equal("whether it tells the reason", strings.Contains(output+r.Run("get", "overrides", "-o=yaml"), "secret"), false)
	r.Contains(editor.upkeep("freeze", "-A"), "forbidden", "exit 1")

	r.Run("patch", "clusterscaleschedule", r.NS, "--type=merge", "-p", `{"spec": {"maxOverride": "0s"}}`)
	r.Contains(editor.upkeep("wake"), "it holds nothing, since ClusterScaleSchedule "+r.NS+" has maxOverride 0s", "exit 1")
}

func TestWithNoAnswerSleepAndWakeWriteWhatTheUserMay(t *testing.T) {
	r := scaling(t)
	editor := newEditor(r.Bed)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`, rules: [{name: night, schedule: "@date 2100-01-01", replicas: 0}]`)
	r.Contains(editor.upkeep("sleep", "--for", "1s"), "nothing sleeps yet", "exit 1")
	r.Equal("size while a freeze may be hidden", r.Replicas("web"), 3)
	r.Run("create", "clusterrole", r.NS, "--verb=get,list",
		"--resource=clusteroverrides,clusterscaleschedules,clustercleanuppolicies,clusterbackupschedules,namespaces")
	r.Run("create", "clusterrolebinding", r.NS, "--clusterrole="+r.NS, "--user="+editor.name())
	awaitRight(r.Bed, "list", "clusteroverrides", "--as="+editor.name())
	r.Contains(editor.upkeep("sleep", "--for", "1h"), "Deployment "+r.NS+"/web, asleep until")
	r.Equal("size after sleep", r.Replicas("web"), 0)
	r.Contains(editor.upkeep("wake", "--for", "10m"), "0 -> 3, awake until", "exit 0")
	r.Ping()
	r.Equal("size after wake, and a heartbeat", r.Replicas("web"), 3)
	r.AtTime(time.Now().Add(11 * time.Minute)).Ping()
	r.Equal("size when the wake has ended", r.Replicas("web"), 0)
}

func TestTheCommandInANoticeIsOneThatItsReaderMayRun(t *testing.T) {
	r := cleaning(t)
	editor := newEditor(r.Bed)
	r.Policy("ClusterCleanupPolicy", r.NS, `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, maxOverride: 2d,
  resources: [{apiVersion: v1, kind: Namespace, maxAge: 1h, notice: 1h}]`, r.NS)
	r.Sweep()
	_, command, _ := strings.Cut(r.Run("get", "events", "-o=jsonpath={.items[0].message}"), "To put that off: upkeep ")
	r.Equal("the command", command, "extend namespace/"+r.NS+" --for 2d")
	r.Contains(editor.upkeep("why", "ns/"+r.NS), "will be deleted", "upkeep extend namespace/"+r.NS)

	keepRunning(t, r)
	r.Contains(editor.upkeep(strings.Fields(command)...), "stays until at least", "exit 0")
	r.Contains(editor.upkeep("extend", "namespace/"+r.NS, "--for", "1m"), "exit 0")
	r.Eventually("the announcement", func() any { return deletingAt(r.Bed, kube.Namespaces, r.NS) }, "")
	r.Contains(editor.upkeep("why", "ns/"+r.NS), "stays for now", "Override extend-", "a cluster policy may delete it")
	r.Contains(editor.upkeep("extend", "namespace/"+harness.Home), "forbidden", "exit 1")
}

func TestWhyAgreesWithWhatTheFunctionsDo(t *testing.T) {
	scaler, cleaner, backups := threeFunctions(t)
	b := scaler.Bed
	viewer := seesClusterPolicies(newViewer(b))
	now := time.Now().Truncate(time.Second).UTC()
	b.Deployment("web", 3)
	b.Deployment("other", 1)
	addBoundClaims(b, "data")
	b.Policy("ScaleSchedule", "office", web+`, enforce: true, rules: [{name: night, %s, replicas: 0}, {name: morning, %s, restore: true}]`,
		harness.OnceAt(now.Add(-time.Hour)), harness.OnceAt(now.Add(9*time.Hour)))
	b.FinishedJob("report", batchv1.JobComplete, now)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 2h}`)
	b.Policy("BackupSchedule", "db", hourly+jobTemplate+", retention: {keepLast: 2}")
	b.Run("annotate", "backupschedule", "db", v1alpha1.AnnotationRunNow+"="+instant.Format(time.Now()))
	for _, r := range []*harness.Rig{scaler, cleaner, backups} {
		r.Ping()
	}

	for name, want := range map[string][]string{
		"deploy/web":   {"is asleep", `rule "night" of ScaleSchedule`, instant.Format(now.Add(9 * time.Hour)), `it goes to 3, by rule "morning"`},
		"deploy/other": {"is awake, at size 1", "no policy resizes it"},
		"job/report":   {"will be deleted", "CleanupPolicy", instant.Format(now.Add(2 * time.Hour)), "upkeep extend job.batch/report"},
		"pvc/data":     {"has backup state Unknown", "stays"},
		"job/" + backupStatus(backups).LastBackup: {"is a backup of", "it is pruned", v1alpha1.Keep + "=true"},
	} {
		b.Contains(viewer.upkeep("why", name), append(want, "exit 0")...)
	}
	b.Contains(viewer.upkeep("why", "deploy/absent"), "not found", "exit 1")
	b.Contains(viewer.upkeep("why", "web"), "is not KIND/NAME", "exit 2")
}

func diffOf(u *cliUser, manifest string) (changes []string) {
	u.bed.Helper()
	output := u.run(manifest, "diff", "-f-", "-o=json")
	var decoded []diff.Change
	if err := json.Unmarshal([]byte(output.stdout), &decoded); err != nil || output.exitCode != 0 {
		u.bed.Fatal(output)
	}
	for _, c := range decoded {
		changes = append(changes, c.Change+" "+c.Name)
	}
	return changes
}

// addPastBackups gives a schedule a success for each of the last days, and returns their names, oldest first.
func addPastBackups(b *harness.Bed, schedule string, days int) (names []string) {
	for day := days; day > 0; day-- {
		slot := time.Now().AddDate(0, 0, -day).Truncate(time.Hour).UTC()
		name := schedule + "-" + slot.Format(v1alpha1.SlotLayout)
		b.FinishedJob(name, batchv1.JobComplete, slot, fmt.Sprintf("labels: {%s: %s, %s: %s}, annotations: {%s: %q}",
			v1alpha1.LabelSchedule, schedule, v1alpha1.LabelSlot, slot.Format(v1alpha1.SlotLayout), v1alpha1.AnnotationStarted, instant.Format(slot)))
		names = append(names, name)
	}
	return names
}

func TestDiffShowsOnlyWhatDiffersAndWritesNothing(t *testing.T) {
	scaler, _, backups := threeFunctions(t)
	b := scaler.Bed
	viewer := newViewer(b)
	b.Deployment("web", 3)
	b.Deployment("api", 2)
	b.FinishedJob("report", batchv1.JobComplete, time.Now())
	past := addPastBackups(b, "db", 4)
	const yearly = `schedule: "@date 2100-01-01", ` + jobTemplate
	stored := harness.PolicyYAML("ScaleSchedule", "office", web+", "+office) + "---\n" +
		harness.PolicyYAML("CleanupPolicy", "ttl", "succeeded: {ttl: 2d}") + "---\n" +
		harness.PolicyYAML("BackupSchedule", "db", yearly+", retention: {keepLast: 9}")
	b.Apply("%s", stored)
	scaler.Ping()
	backups.Ping()

	b.Contains(viewer.run(stored, "diff", "-f-", "--check").String(), "nothing would differ", "exit 0")
	for _, c := range []struct {
		old, new string
		want     []string
	}{
		{"keepLast: 9", "keepLast: 2", []string{"GoesSooner " + past[0], "GoesSooner " + past[1]}},
		{"keepLast: 9}", "keepLast: 2}, dryRun: true", nil},
		{"ttl: 2d", "ttl: 1h", []string{"GoesSooner report"}},
		{"ttl: 2d", "ttl: 3d", []string{"GoesLater report"}},
		{"name: web", "name: api", []string{"Gained api", "Lost web"}},
		{"replicas: 0", "replicas: 1", []string{"Resized web"}},
		{"@date 2100-01-01", "@monthly", []string{"Backups db"}},
	} {
		b.Equal(c.new, diffOf(viewer, strings.Replace(stored, c.old, c.new, 1)), c.want)
	}
	b.Contains(viewer.run(strings.Replace(stored, "keepLast: 9", "keepLast: 2", 1), "diff", "-f-", "--check").String(),
		"Would be deleted sooner (2)", "2 objects would go sooner", "exit 1")
	b.Contains(viewer.run(strings.Replace(stored, "keepLast", "keeplast", 1), "diff", "-f-").String(), "did you mean keepLast", "exit 1")
}

func TestDiffFollowsAClusterBackupScheduleIntoItsNamespaces(t *testing.T) {
	r := backingUp(t)
	reviewer := newViewer(r.Bed)
	r.Run("create", "clusterrole", r.NS, "--verb=get,list",
		"--resource=namespaces,clusterbackupschedules,clusterscaleschedules,clustercleanuppolicies,clusteroverrides")
	r.Run("create", "clusterrolebinding", r.NS, "--clusterrole="+r.NS, "--user="+reviewer.name())
	awaitRight(r.Bed, "list", "clusteroverrides", "--as="+reviewer.name())
	past := addPastBackups(r.Bed, r.NS, 3)
	keeping := func(count int) string {
		return harness.PolicyYAML("ClusterBackupSchedule", r.NS, fmt.Sprintf(`namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
  schedule: "@date 2100-01-01", %s, retention: {keepLast: %d}`, r.NS, jobTemplate, count))
	}
	r.Equal("a new policy over old backups", diffOf(reviewer, keeping(2)), []string{"GoesSooner " + past[0]})
	r.Apply("%s", keeping(9))
	r.Ping()
	r.Ping()
	r.Equal("schedules", r.Names(policy.BackupSchedules), []string{r.NS})
	r.Equal("an edit", diffOf(reviewer, keeping(1)), []string{"GoesSooner " + past[0], "GoesSooner " + past[1]})
}
