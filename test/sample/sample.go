// Package sample fills a control plane with a lifelike cluster, for `make dev` and the tests of the page.
//
// Its past is made up: the savings of the last weeks, and the older backups. All from then on is the running Upkeep's work.
package sample

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"upkeep.dev/upkeep/test/testbed"
)

//go:embed policies.yaml
var policies string

// A namespace has Deployments, with their replicas.
type namespace struct {
	name, env   string
	deployments map[string]int
}

var namespaces = []namespace{
	{"checkout-dev", "dev", map[string]int{"api": 3, "web": 2, "worker": 4}},
	{"search-dev", "dev", map[string]int{"api": 2, "indexer": 3}},
	{"mobile-dev", "dev", map[string]int{"gateway": 2, "push": 1}},
	{"load-test", "on-demand", map[string]int{"generator": 4, "target": 2}},
	{"storefront", "prod", map[string]int{"web": 5}},
	{"preview-412", "preview", nil},
	{"preview-427", "preview", nil},
	{"ci", "tools", nil},
	{databases, "prod", nil},
	{"upkeep-system", "tools", nil},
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

// Fill creates it all, with a member cluster and a stand-in for the kubelet. Those stop with the control plane.
func Fill(ctx context.Context, c *testbed.Cluster) error {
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
	if err := apply(ctx, c, append(documents, testbed.MemberYAML("eu", testbed.Kubeconfig(account), ""), policies)...); err != nil {
		return err
	}
	kubelet, err := c.StartKubelet(ctx, databases)
	if err != nil {
		return err
	}
	c.OnStop(kubelet.Stop)
	return errors.Join(addBuilds(ctx, c, now), addBackups(ctx, c, now), addSavings(ctx, c, now))
}

func apply(ctx context.Context, c *testbed.Cluster, documents ...string) error {
	// kubectl would take a stream that starts with a brace for JSON.
	_, err := c.Kubectl(ctx, "---\n"+strings.Join(documents, "\n---\n"), "apply", "--server-side", "-f-")
	return err
}
