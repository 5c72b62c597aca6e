package functions

import (
	"regexp"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	shellWord  = regexp.MustCompile(`"[^"]*"|\S+`)
)

// follow runs a page's commands as that user, and returns what they printed. It leaves the install to test/install.
func follow(u *cliUser, page string) (printed string) {
	b := u.bed
	b.Helper()
	for _, block := range shellBlock.FindAllStringSubmatch(readCheckoutFiles(b, "docs/start/"+page)[0], -1) {
		if strings.HasPrefix(block[1], "make ") {
			continue
		}
		for line := range strings.Lines(block[1]) {
			words := shellWord.FindAllString(line, -1)
			for i, word := range words {
				if words[i] = strings.Trim(word, `"`); strings.HasPrefix(word, "examples/") {
					words[i] = harness.Path(word)
				}
			}
			if words[0] == "kubectl" {
				out, err := b.Kubectl(b.Ctx, "", append(words[1:], "--kubeconfig", u.kubeconfig)...)
				b.Must(err)
				printed += out
			} else if out := u.run("", words[1:]...); out.exitCode == 0 {
				printed += out.stdout
			} else {
				b.Fatalf("%s: %s%s", page, line, out)
			}
		}
	}
	return printed
}

func TestTheCommandsOfTheThreeWaysIn(t *testing.T) {
	b := onOwnCluster(t, testbed.Controllers).Namespace("shop", nil)
	b.Deployment("web", 3)
	b.FinishedJob("report", batchv1.JobComplete, time.Now())
	admin := &cliUser{bed: b, kubeconfig: b.Kubeconfig}
	b.Contains(follow(admin, "first-hour.md"), "ScaleSchedule shop/office-hours", "Deployment shop/web is", "ClusterCleanupPolicy floor")

	b.Policy("ScaleSchedule", "office-hours", web+`, enforce: true, rules: [{name: night, %s, replicas: 0}, {name: morning, %s, restore: true}]`,
		harness.OnceAt(time.Now().Add(-time.Hour)), harness.OnceAt(time.Now().Add(9*time.Hour)))
	b.Policy("CleanupPolicy", "ttl", "succeeded: {ttl: 1h}")
	b.Policy("BackupSchedule", "nightly", `schedule: "@date 2100-01-01", `+jobTemplate)
	keepRunning(t, harness.NewRig(b, b.Account("upkeep-scale"), scale.New),
		harness.NewRig(b, b.Account("upkeep-cleanup"), cleanup.New), harness.NewRig(b, b.Account("upkeep-backup"), backup.New))
	b.Eventually("size at night", func() any { return b.Replicas("web") }, 0)

	b.Contains(follow(newEditor(b), "my-app.md"), "is asleep", "awake until", "asleep until", "Namespace shop stays until", "shop/report stays until")
	b.Equal("size after sleep", b.Replicas("web"), 0)

	done := make(chan struct{})
	go func() { // as the backup's pod
		defer close(done)
		b.Eventually("Jobs", func() any { return len(b.Names(kube.Jobs)) }, 2)
		b.Finish(b.Names(kube.Jobs)[0], batchv1.JobComplete, time.Now())
	}()
	time.Sleep(time.Second) // or the wake could be no later than the sleep
	b.Contains(follow(admin, "incident.md"), "ClusterOverride freeze-", "0 -> 3", "Succeeded", "it has ended")
	<-done
	b.Equal("size after the incident", b.Replicas("web"), 3)
}
