// Package sample fills a control plane with a lifelike cluster, for `make dev` and the tests of the page.
//
// Its past is made up: the savings of the last weeks, and the older backups. All from then on is the running Upkeep's work.
package sample

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/testbed"
)

//go:embed policies.yaml
var policies string

// A namespace has Deployments, with their replicas.
type namespace struct {
	name, env   string
	deployments map[string]int
}

// TeamNamespace is where the user "developer" has the role edit. It is asleep, and about to be deleted.
const TeamNamespace = "preview-42"

var namespaces = []namespace{
	{"checkout-dev", "dev", map[string]int{"api": 3, "web": 2, "worker": 4}},
	{"search-dev", "dev", map[string]int{"api": 2, "indexer": 3}},
	{"mobile-dev", "dev", map[string]int{"gateway": 2, "push": 1}},
	{"load-test", "on-demand", map[string]int{"generator": 4, "target": 2}},
	{storefront, "prod", map[string]int{"web": 5}},
	{"shop", "staging", map[string]int{"web": 3}},
	{"docs-dev", "trial", map[string]int{"site": 2}},
	{TeamNamespace, "preview", map[string]int{"web": 2}},
	{"preview-412", "preview", nil},
	{"preview-427", "preview", nil},
	{"ci", "tools", nil},
	{databases, "prod", nil},
}

const deploymentYAML = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[2]s, namespace: %[1]s}
spec:
  replicas: %[3]d
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: main, image: nginx, resources: {requests: {cpu: 500m, memory: 1Gi}}}]}`

// Start installs Upkeep's roles, creates the sample, and runs the binary with Upkeep's own account.
// All that it starts stops with the control plane, whose aggregation of roles must be running.
func Start(ctx context.Context, c *testbed.Cluster, binary string) (*testbed.Upkeep, error) {
	account, err := install(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := fill(ctx, c); err != nil {
		return nil, err
	}
	upkeep, err := c.StartUpkeep(ctx, binary, "run", account)
	if err != nil {
		return nil, err
	}
	c.OnStop(upkeep.Kill)
	return upkeep, nil
}

func install(ctx context.Context, c *testbed.Cluster) (account *rest.Config, _ error) {
	for _, args := range [][]string{
		{"apply", "--server-side", "--force-conflicts", "-k", filepath.Join(testbed.Root(), "test", "sample", "install")},
		{"apply", "-f", filepath.Join(testbed.Root(), "config", "kinds", "cleanup-namespaces.yaml")},
	} {
		if _, err := c.Kubectl(ctx, "", args...); err != nil {
			return nil, err
		}
	}
	token, err := c.Kubectl(ctx, "", "create", "token", "upkeep", "-n", "upkeep-system", "--duration=720h")
	account = rest.CopyConfig(c.Config)
	account.BearerToken = strings.TrimSpace(token)
	return account, err
}

// fill creates it all, with a member cluster, and stand-ins for the kubelet and the snapshotter.
func fill(ctx context.Context, c *testbed.Cluster) error {
	now := time.Now().UTC().Truncate(time.Second)
	var documents []string
	for _, n := range namespaces {
		documents = append(documents,
			fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {env: %s}}}", n.name, n.env))
		for name, replicas := range n.deployments {
			documents = append(documents, fmt.Sprintf(deploymentYAML, n.name, name, replicas))
		}
	}
	member, account, err := testbed.StartMember(ctx)
	if err != nil {
		return err
	}
	c.OnStop(member.Stop)
	documents = append(documents, testbed.MemberYAML("eu", testbed.Kubeconfig(account), ""), withDates(policies, now))
	if err := apply(ctx, c, documents...); err != nil {
		return err
	}
	kubelet, err := c.StartKubelet(ctx, databases)
	if err != nil {
		return err
	}
	c.OnStop(kubelet.Stop)
	startStandIns(ctx, c)
	return errors.Join(addBuilds(ctx, c, now), addBackups(ctx, c, now), addVolumes(ctx, c, now), addSavings(ctx, c, now))
}

func withDates(text string, now time.Time) string {
	return strings.NewReplacer(
		"IN_3_HOURS", instant.Format(now.Add(3*time.Hour)),
		"LAST_HOUR", strconv.Itoa(now.Hour()),
		"HOUR_IN_10", strconv.Itoa(now.Add(10*time.Hour).Hour()),
		"IN_4_DAYS", now.AddDate(0, 0, 4).Format(time.DateOnly),
	).Replace(text)
}

func apply(ctx context.Context, c *testbed.Cluster, documents ...string) error {
	// kubectl would take a stream that starts with a brace for JSON.
	_, err := c.Kubectl(ctx, "---\n"+strings.Join(documents, "\n---\n"), "apply", "--server-side", "-f-")
	return err
}
