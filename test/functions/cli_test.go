package functions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/cli"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// A cliUser runs the command line in a bed's namespace, with a token of their own.
// The administrator only sets tests up, since it could not show that a command lacks a right.
type cliUser struct {
	bed        *harness.Bed
	account    string
	config     *rest.Config
	kubeconfig string
}

// newCLIUser returns a user who has been granted nothing yet.
func newCLIUser(b *harness.Bed, account string) *cliUser {
	b.Helper()
	b.Run("create", "serviceaccount", account)
	config := rest.CopyConfig(b.Config)
	config.BearerToken = strings.TrimSpace(b.Run("create", "token", account))
	kubeconfig := writeTempFile(b, testbed.Kubeconfig(config))
	b.Cleanup(func() { b.Run("delete", "overrides", "--all") }) // or a later test's sweep would
	return &cliUser{bed: b, account: account, config: config, kubeconfig: kubeconfig}
}

// newViewer returns a user who has the built-in role view in the bed's namespace.
func newViewer(b *harness.Bed) *cliUser {
	b.Helper()
	user := newCLIUser(b, "viewer")
	b.Run("create", "rolebinding", "viewer", "--clusterrole=view", "--user="+user.name())
	awaitRight(b, "list", "scaleschedules", "--as="+user.name())
	return user
}

// newEditor returns a user who has the built-in role edit in the bed's namespace.
func newEditor(b *harness.Bed) *cliUser {
	b.Helper()
	user := newCLIUser(b, "editor")
	b.Run("create", "rolebinding", "editor", "--clusterrole=edit", "--user="+user.name())
	awaitRight(b, "patch", "scaleschedules", "--as="+user.name())
	return user
}

// awaitRight waits until kubectl auth can-i says yes, since a new binding takes a moment to count.
func awaitRight(b *harness.Bed, question ...string) {
	b.Helper()
	args := append([]string{"-n", b.NS, "auth", "can-i"}, question...)
	b.Must(testbed.Poll(b.Ctx, time.Minute, func() error {
		_, err := b.Kubectl(b.Ctx, "", args...)
		return err
	}))
}

func writeTempFile(b *harness.Bed, data []byte) string {
	b.Helper()
	name := filepath.Join(b.TempDir(), "file")
	b.Must(os.WriteFile(name, data, 0o600))
	return name
}

// name is the user's name to the API server.
func (u *cliUser) name() string {
	return fmt.Sprintf("system:serviceaccount:%s:%s", u.bed.NS, u.account)
}

// cliOutput is what a run of the command line gave.
type cliOutput struct {
	stdout   string
	stderr   string
	exitCode int
}

func (o cliOutput) String() string {
	return fmt.Sprint(o.stderr, o.stdout, "exit ", o.exitCode)
}

// run runs the command line. A flag in args overrides the user's kubeconfig or namespace.
func (u *cliUser) run(stdin string, args ...string) cliOutput {
	args = append([]string{"upkeep", "--kubeconfig", u.kubeconfig, "-n", u.bed.NS}, args...)
	var stdout, stderr strings.Builder
	exitCode := cli.Main(u.bed.Ctx, args, strings.NewReader(stdin), &stdout, &stderr)
	return cliOutput{stdout: stdout.String(), stderr: stderr.String(), exitCode: exitCode}
}

// upkeep runs the command line, and returns all that it printed, then its exit code.
func (u *cliUser) upkeep(args ...string) string {
	return u.run("", args...).String()
}

func (u *cliUser) validate(text string) string {
	return u.run(text, "validate", "-f", "-").String()
}

func TestWhatPlanPredictsIsWhatTheFunctionsDo(t *testing.T) {
	scaler := scaling(t)
	b := scaler.Bed
	cleaner := harness.NewRig(b, b.Account("upkeep-cleanup"), cleanup.New)
	backups := harness.NewRig(b, b.Account("upkeep-backup"), backup.New)
	viewer := newViewer(b)
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "office", web+`, timeZone: Asia/Tokyo, excludeDates: ["* * * * SUN"], rules: [
  {name: up, schedule: "0 8 * * *", restore: true},
  `+night+`,
  {name: trial, schedule: "0 12 * * *", once: true, replicas: 7},
  {name: sale, schedule: "0 6 * * TUE,FRI", holdFor: 20h, minReplicas: 40}]`)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 2d}`)
	b.Policy("BackupSchedule", "db", `schedule: "@every 31h", retention: {keepLast: 2}, `+jobTemplate)
	b.FinishedJob("report", complete, time.Now())
	b.FinishedJob("marked", complete, time.Now(), `labels: {upkeep.dev/keep: "true"}`)
	b.FinishedJob("db-20200101t000000", complete, time.Now(), `labels: {upkeep.dev/schedule: db}`)
	policyOfJob := map[string]string{"report": "ttl", "marked": "ttl", "db-20200101t000000": "db"}
	b.Contains(viewer.upkeep("plan"),
		"/web 3 -> 0", "stays", "it is marked", "with a TTL of 2d", "no retention rule wants it", "█ 40")

	describe := func(at time.Time, policyName, deletedJob string) string {
		return fmt.Sprint(instant.Format(at), " ", policyName, " ", deletedJob)
	}
	end := time.Now().Add(7 * duration.Day)
	var entries []forecast.Entry
	b.Must(json.Unmarshal([]byte(viewer.run("", "plan", "-o", "json").stdout), &entries))
	var predicted []string
	for _, entry := range entries {
		deletedJob := strings.TrimPrefix(entry.Deletes, "Job "+b.NS+"/")
		predicted = append(predicted, describe(entry.Time, entry.Name, deletedJob))
	}

	// From here on, only the functions' own alarms move the clock.
	var happened []string
	for now := time.Now().UTC(); now.Before(end); {
		jobsBefore := b.Names(kube.Jobs)
		slotBefore := webLabels(scaler)[v1alpha1.LabelSlot]

		backups.AtTime(now).Ping()
		lastBackup := backupStatus(backups).LastBackup
		if lastBackup != "" && !slices.Contains(jobsBefore, lastBackup) {
			b.Finish(lastBackup, complete, now)
			happened = append(happened, describe(now, "db", ""))
		}
		nextScale := scaler.AtTime(now).Ping()
		nextCleanup := cleaner.AtTime(now).Ping()
		nextBackup := backups.Ping()

		if webLabels(scaler)[v1alpha1.LabelSlot] != slotBefore {
			happened = append(happened, describe(now, "office", ""))
		}
		jobsAfter := b.Names(kube.Jobs)
		for job, policyName := range policyOfJob {
			if slices.Contains(jobsBefore, job) && !slices.Contains(jobsAfter, job) {
				happened = append(happened, describe(now, policyName, job))
			}
		}
		now = instant.Earliest(nextScale, nextCleanup, nextBackup)
	}
	slices.Sort(predicted)
	slices.Sort(happened)
	b.Equal("enough happens", len(predicted) > 15, true)
	b.Equal("what happened", happened, predicted)
}

func TestWakeActsAtOnceAndTheFunctionAgrees(t *testing.T) {
	r := scaling(t)
	editor := seesClusterPolicies(newEditor(r.Bed))
	r.Deployment("web", 3)
	r.Deployment("unrelated", 1)
	r.Policy("ScaleSchedule", "office", web+`, enforce: true,
  rules: [{name: night, schedule: "@date 2020-01-01", replicas: 0}]`)
	r.Ping()
	r.Contains(newViewer(r.Bed).upkeep("wake"), "forbidden", "exit 1")
	r.Equal("size after a viewer's try", r.Replicas("web"), 0)

	r.Contains(editor.upkeep("wake", "--for", "4h"), "web 0 -> 3, awake until", "exit 0")
	r.Equal("size", r.Replicas("web"), 3)
	unrelated := harness.Get[appsv1.Deployment](r.Bed, kube.Deployments, "unrelated")
	r.Equal("the other's annotations", unrelated.Annotations, "map[]")

	end := r.Ping()
	r.Equal("size after a pass", r.Replicas("web"), 3)
	r.Equal("time until the next pass", time.Until(end).Round(time.Hour), 4*time.Hour)
	r.AtTime(end).Ping()
	r.Equal("size afterwards", r.Replicas("web"), 0)

	r.Contains(editor.upkeep("wake", "deploy/wbe"), `no workload "deploy/wbe"`, "exit 1")
	r.Run("delete", "scaleschedule", "office")
	r.Contains(editor.upkeep("wake"), "web 0 -> 3")
	r.Equal("saved, with no policy to clear it", webLabels(r)[v1alpha1.LabelSavedReplicas], "")
}

func TestStatusFailsInAMistypedNamespace(t *testing.T) {
	b := harness.New(t, cluster)
	viewer := newViewer(b)
	b.Contains(viewer.upkeep("status", "--check", "-n", "typo"), "forbidden", "exit 1")

	// Only a user who may view the whole cluster is told that a namespace does not exist.
	b.Run("create", "clusterrolebinding", b.NS, "--clusterrole=view", "--user="+viewer.name())
	awaitRight(b.In("typo"), "list", "scaleschedules", "--as="+viewer.name())
	b.Contains(viewer.upkeep("status", "--check", "-n", "typo"), `"typo" not found`, "exit 1")
}

// grantWorkers gives a user the rights on the custom kind that docs/reference/rights.md asks for, in the bed's namespace.
func grantWorkers(b *harness.Bed, user string) {
	b.Helper()
	b.User(fmt.Sprintf("%q", user), `{apiGroups: [`+workers.Group+`], resources: [dsworkers, dsworkers/scale],
  verbs: [get, list, patch]}`)
	awaitRight(b, "patch", workers.Plural, "--as="+user)
}

func TestStatusFindsWhatRestoreBringsBack(t *testing.T) {
	r := scaling(t)
	viewer := seesClusterPolicies(newViewer(r.Bed))
	editor := newEditor(r.Bed)
	grantWorkers(r.Bed, editor.name())
	grantWorkers(r.Bed, "system:serviceaccount:"+harness.Home+":upkeep-scale")
	r.Deployment("web", 3)
	addHPA(r, 4, 10, "")
	workerSize := addWorker(r)
	r.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: web},
  spec: {schedule: "@hourly", jobTemplate: {spec: {template: %s}}}}`, harness.PodTemplate)
	r.Policy("ScaleSchedule", "office", `
  targets: [{apiVersion: apps/v1, kind: Deployment, name: web}, {apiVersion: batch/v1, kind: CronJob, name: web}],
  rules: [{name: evening, schedule: "0 18 * * *", maxReplicas: 2}, `+night+`]`)
	r.Policy("ScaleSchedule", "workers", `targets: [`+worker+`],
  rules: [{name: night, schedule: "0 20 * * *", replicas: 1}]`)
	r.Contains(viewer.upkeep("status", "--check"), "Unseen", "exit 1")
	r.At("Mon 18:00").Ping()
	r.At("Mon 20:00").Ping()
	r.Contains(viewer.upkeep("status", "--check"), "/office", "Active", `rule "night"`, "exit 0")

	r.Contains(editor.upkeep("restore", "web"), "could be CronJob", "exit 1")
	r.Contains(editor.upkeep("restore", "dsworker/w"), "1 -> 4", "exit 0")
	r.Ping()
	r.Equal("until the policy's next slot", workerSize(), 4)

	r.Run("delete", "scaleschedules", "--all")
	r.Contains(viewer.upkeep("status", "-o", "yaml"), "original: 3, 4-10", "original: active")
	r.Contains(editor.upkeep("restore"), "suspended -> active", "exit 0")
	r.Equal("size", r.Replicas("web"), 3)
	r.Equal("the autoscaler's bounds", boundsOf(r, "theirs"), "4-10 memory")
	r.Contains(editor.upkeep("status", "--check"), "no policies", "exit 0")
}

func TestTriggerExitsWithTheBackupsOutcome(t *testing.T) {
	r := backingUp(t)
	editor := newEditor(r.Bed)
	r.Policy("BackupSchedule", "db", `schedule: "@date 2101-01-01", `+jobTemplate)
	pingAndCountJobs := func() any {
		r.Ping()
		return len(r.Names(kube.Jobs))
	}
	tests := []struct {
		outcome batchv1.JobConditionType
		want    string
	}{
		{outcome: complete, want: "succeeded\nexit 0"},
		{outcome: failed, want: "failed: DeadlineExceeded\nexit 1"},
	}
	for i, test := range tests {
		said := make(chan string)
		go func() { said <- editor.upkeep("trigger", "db", "--wait") }()
		r.Eventually("backups", pingAndCountJobs, i+1)
		r.Finish(backupStatus(r).LastBackup, test.outcome, time.Now())
		r.Contains(<-said, test.want)
	}
	r.Contains(editor.upkeep("trigger", "db", "--wait", "--timeout", "1ms"), "waiting for Upkeep", "exit 4")
	r.Patch(r.Ref(policy.BackupSchedules, "db"), `spec: {suspend: true}`)
	r.Contains(editor.upkeep("trigger", "db"), "would make no backup", "exit 1")
}

func TestAsActsWithTheRightsOfAnotherUser(t *testing.T) {
	b := harness.New(t, cluster)
	support := newCLIUser(b, "support")
	b.Run("create", "clusterrole", b.NS, "--verb=impersonate", "--resource=users,groups",
		"--resource-name=jane", "--resource-name=developers")
	b.Run("create", "clusterrolebinding", b.NS, "--clusterrole="+b.NS, "--user="+support.name())
	b.Run("create", "rolebinding", "developers", "--clusterrole=view", "--group=developers")
	awaitRight(b, "impersonate", "users/jane", "--as="+support.name())
	awaitRight(b, "list", "scaleschedules", "--as=jane", "--as-group=developers")

	b.Contains(support.upkeep("status"), support.name()+`" cannot list`, "exit 1")
	b.Contains(support.upkeep("status", "--as", "jane"), `User "jane" cannot list`, "exit 1")
	b.Contains(support.upkeep("status", "--as", "jane", "--as-group", "developers"), "no policies", "exit 0")
	b.Contains(support.upkeep("status", "--as", "joe"), "cannot impersonate", "exit 1")
}

func TestServerAndTokenOverrideTheKubeconfig(t *testing.T) {
	b := harness.New(t, cluster)
	viewer := newViewer(b)
	user := newCLIUser(b, "no-rights")
	b.Contains(user.upkeep("status"), "forbidden", "exit 1")
	b.Contains(user.upkeep("status", "--token", viewer.config.BearerToken), "no policies", "exit 0")
	b.Contains(user.upkeep("status", "--token", "mistyped"), "Unauthorized", "exit 3")

	proxy := b.Proxy(viewer.config)
	proxyCA := writeTempFile(b, proxy.Config.CAData)
	b.Contains(viewer.upkeep("status", "--server", proxy.Config.Host), "certificate", "exit 3")
	b.Contains(viewer.upkeep("status", "--server", proxy.Config.Host, "--certificate-authority", proxyCA), "exit 0")
	requests, _ := proxy.Take()
	b.Contains(fmt.Sprint(requests), "/scaleschedules")
}

func TestServerAndTokenNeedNoKubeconfig(t *testing.T) {
	b := harness.New(t, cluster)
	viewer := newViewer(b)
	said := viewer.upkeep("status",
		"--kubeconfig", writeTempFile(b, nil),
		"-s", b.Config.Host,
		"--certificate-authority", writeTempFile(b, b.Config.CAData),
		"--token", viewer.config.BearerToken,
	)
	b.Contains(said, "no policies in "+b.NS, "exit 0")
}

func TestRequestTimeoutLimitsEachRequest(t *testing.T) {
	b := harness.New(t, cluster)
	viewer := newViewer(b)
	proxy := b.Proxy(viewer.config)
	viewer.kubeconfig = writeTempFile(b, testbed.Kubeconfig(proxy.Config))
	// The delay is well below the default limit, so only the flag can make a request fail.
	proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if strings.HasSuffix(request.URL.Path, "/backupschedules") {
			time.Sleep(time.Second)
		}
		server.ServeHTTP(w, request)
	})
	b.Contains(viewer.upkeep("status", "--request-timeout", "300ms"), "deadline exceeded", "exit 3")
	b.Contains(viewer.upkeep("status", "--request-timeout", "1m"), "exit 0")
	b.Contains(viewer.upkeep("status", "--request-timeout", "0"), "exit 0")
}
