// Package page tests `upkeep ui` on the sample cluster, with the real binary at work there.
package page

import (
	"bufio"
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"upkeep.dev/upkeep/internal/cli"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/sample"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	cluster *testbed.Cluster
	binary  string
	process *testbed.Upkeep
)

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(ctx context.Context) error {
		folder, err := os.MkdirTemp("", "upkeep-page-")
		if err != nil {
			return err
		}
		cluster.OnStop(func() { _ = os.RemoveAll(folder) })
		binary = filepath.Join(folder, "upkeep")
		if err := testbed.Build(binary); err != nil {
			return err
		}
		if process, err = sample.Start(ctx, cluster, binary); err != nil {
			return err
		}
		return awaitTheSample(ctx)
	})
}

// awaitTheSample waits until Upkeep has done what the sample asks for at once.
func awaitTheSample(ctx context.Context) error {
	for _, wait := range []string{
		"-n databases backupschedule/orders --for=condition=Verified",
		"-n databases backupschedule/reports --for=condition=Verified=False",
		"-n load-test deployment/generator deployment/target --for=jsonpath={.spec.replicas}=0",
		"-n preview-42 deployment/web --for=jsonpath={.spec.replicas}=0",
		`namespace/preview-42 namespace/preview-412 namespace/preview-427 --for=jsonpath={.metadata.annotations.upkeep\.dev/deleting-at}`,
		"-n storefront backupschedule/nightly --for=condition=Fresh",
		"job/render --for=jsonpath={.status.active}=4",
	} {
		if _, err := cluster.Kubectl(ctx, "", append([]string{"wait", "--timeout=2m"}, strings.Fields(wait)...)...); err != nil {
			return fmt.Errorf("%w\nUpkeep's log:\n%s", err, process.Output())
		}
	}
	return nil
}

// serve runs `upkeep ui` in this process, where the race detector sees it. It returns its address without the last slash.
func serve(b *harness.Bed, args ...string) (address string, stop func()) {
	b.Helper()
	ctx, cancel := context.WithCancel(b.Ctx)
	printed, stdout := io.Pipe()
	var stderr strings.Builder
	exited := make(chan int, 1)
	go func() {
		exited <- cli.Main(ctx, append([]string{"upkeep", "ui", "--kubeconfig", b.Kubeconfig}, args...), nil, stdout, &stderr)
		_ = stdout.Close()
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		b.Equal("the exit code of upkeep ui", <-exited, 0)
	})
	b.Cleanup(stop)
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		b.Fatalf("upkeep ui has ended: %s", stderr.String())
	}
	return strings.TrimSuffix(line, "/\n"), stop
}

// asDeveloper returns the flags of a user who has the role edit in a namespace, and nothing else.
func asDeveloper(b *harness.Bed, namespace string) []string {
	b.Helper()
	return withRole(b, "edit", namespace)
}

func withRole(b *harness.Bed, role, namespace string) []string {
	b.Helper()
	user := "developer-" + b.NS
	b.In(namespace).Run("create", "rolebinding", user, "--clusterrole="+role, "--user="+user)
	b.Eventually("the right", func() any {
		_, err := b.Kubectl(b.Ctx, "", "auth", "can-i", "list", "scaleschedules", "-n", namespace, "--as", user)
		return err
	}, nil)
	return []string{"--as", user, "-n", namespace}
}

// send returns the status code and the body.
func send(b *harness.Bed, request *http.Request) (int, string) {
	b.Helper()
	reply, err := http.DefaultClient.Do(request)
	b.Must(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	b.Must(err)
	return reply.StatusCode, string(body)
}

func get(b *harness.Bed, address string) string {
	b.Helper()
	request, err := http.NewRequest(http.MethodGet, address, nil)
	b.Must(err)
	_, body := send(b, request)
	return html.UnescapeString(body)
}

func upkeep(b *harness.Bed, args ...string) string {
	var out strings.Builder
	cli.Main(b.Ctx, append([]string{"upkeep", "--kubeconfig", b.Kubeconfig}, args...), nil, &out, io.Discard)
	return out.String()
}
