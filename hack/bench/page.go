package main

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/testbed"
)

var pageViews = []string{"", "week", "week?page=40", "week?q=team-19&state=asleep", "namespaces/team-7", "savings", "backups", "policies"}

// measurePage asks for each view in turn for a minute, so that some meet a read of the cluster.
func (b *bench) measurePage(namespaces int) {
	b.createDeployments(b.spreadOver(namespaces, kube.Deployments, namespaces*perNamespace))
	b.must(b.createIn("", policy.ClusterScaleSchedules, `
metadata: {name: development}
spec:
  namespaceSelector: {}
  enforce: true
  targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}]
  rules: [{name: morning, schedule: "0 8 * * MON-FRI", restore: true}, {name: night, schedule: "0 20 * * *", replicas: 0}]`))
	upkeep, _ := b.startFunction("scale")
	b.pingUntilIdle(upkeep)

	started := time.Now()
	page, address, err := testbed.StartPage(b.ctx, inRoot("bin/upkeep"), b.Kubeconfig)
	b.must(err)
	defer page.Kill()
	startup := time.Since(started)

	var times []time.Duration
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
		asked := time.Now()
		b.must(load(address + pageViews[len(times)%len(pageViews)]))
		times = append(times, time.Since(asked))
	}
	b.printRow(fmt.Sprintf("the page, for %d namespaces of five Deployments", namespaces), fmt.Sprintf("one view, %d times", len(times)),
		"median %s, most %s; %s to start", formatMilliseconds(median(times)), formatMilliseconds(slices.Max(times)),
		formatMilliseconds(startup))
}

func load(address string) error {
	reply, err := http.Get(address)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", address, reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
