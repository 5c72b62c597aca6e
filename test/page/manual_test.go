package page

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/sample"
	"upkeep.dev/upkeep/test/testbed"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// follow runs a page's commands in a shell, as that user, and returns what they printed. It leaves the install to test/install.
func follow(b *harness.Bed, kubeconfig, page string) string {
	b.Helper()
	text, err := os.ReadFile(harness.Path("docs", "start", page))
	b.Must(err)
	kubectl, err := testbed.Tool("kubectl")
	b.Must(err)
	script := ""
	for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		if !strings.HasPrefix(block[1], "make ") {
			script += block[1]
		}
	}
	shell := exec.CommandContext(b.Ctx, "sh", "-exc", script)
	shell.Dir = harness.Path()
	path := filepath.Dir(binary) + ":" + filepath.Dir(kubectl) + ":/usr/bin:/bin"
	shell.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + b.TempDir(), "PATH=" + path}
	printed, err := shell.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v:\n%s", page, err, printed)
	}
	return string(printed)
}

func TestTheThreeWaysInWorkOnTheSample(t *testing.T) {
	b := harness.New(t, cluster)
	b.Contains(follow(b, b.Kubeconfig, "first-hour.md"),
		"ScaleSchedule shop/office-hours", "Deployment shop/web is", "ClusterCleanupPolicy floor", "old-import  goes now", "Uncovered")
	b.Equal("size after the first hour", b.In("shop").Replicas("web"), 3)

	b.Contains(follow(b, b.DeveloperKubeconfig, "my-app.md"), "is asleep", "awake until", "asleep until",
		"Namespace preview-42 will be deleted", "Namespace preview-42 stays until", "preview-42/report stays until", "developer")
	b.Equal("size after sleep", b.In(sample.TeamNamespace).Replicas("web"), 0)

	elsewhere := exec.CommandContext(b.Ctx, binary, "wake", "-n", "storefront", "--kubeconfig", b.DeveloperKubeconfig)
	printed, _ := elsewhere.CombinedOutput()
	b.Equal("a wake in another team's namespace", elsewhere.ProcessState.ExitCode(), 1)
	b.Contains(string(printed), "you may not wake namespace storefront", "forbidden")

	before := b.In("storefront").Names(catalog.VolumeSnapshots.Resource)
	b.Cleanup(func() { b.In("storefront").Run("delete", "overrides,clusteroverrides", "--all") })
	b.Contains(follow(b, b.Kubeconfig, "incident.md"), "ClusterOverride freeze-", "storefront/web, awake until", "Succeeded", "it has ended")
	b.Contains(upkeep(b, "backups", "nightly", "-n", "storefront"), before[0], "upkeep.dev/keep")
}
