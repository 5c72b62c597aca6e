package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/test/testbed"
)

// jobProgress makes kubectl print a Job as "2 active, 12 of 16". A count of zero is printed as nothing.
const jobProgress = "jsonpath={range .items[*]}{.status.active} active, {.status.succeeded} of {.spec.completions}{end}"

// showSpread runs one Job across two member clusters, and then deletes it.
func (d *demo) showSpread(ctx context.Context) error {
	fmt.Println("That is the hub. Starting two more control planes as its members, eu and us.")
	if _, err := d.Kubectl(ctx, "", "create", "namespace", "upkeep-system"); err != nil {
		return err
	}
	eu, err := d.addMember(ctx, "eu")
	if err != nil {
		return err
	}
	us, err := d.addMember(ctx, "us")
	if err != nil {
		return err
	}

	progressIs := func(cluster *testbed.Cluster, want string) func() error {
		return func() error {
			got, err := cluster.Kubectl(ctx, "", "get", "jobs", "-o", jobProgress)
			if err != nil {
				return err
			}
			return checkEqual(got, want)
		}
	}
	finishShare := func(member *testbed.Cluster) func() error {
		return func() error { return member.EndJob(ctx, "default", "render", corev1.PodSucceeded) }
	}
	kubectl := func(args ...string) func() error {
		return func() error { return d.showKubectl(ctx, args...) }
	}
	return d.runSteps(ctx, []step{
		{"Job render is submitted to the hub", kubectl("apply", "-f", "examples/spread/job.yaml")},
		{"eu runs 6 pods, for 12 completions", progressIs(eu, "6 active,  of 12")},
		{"us runs 2 pods, for 4 completions", progressIs(us, "2 active,  of 4")},
		{"the demo marked the pods in eu Succeeded", finishShare(eu)},
		{"the hub shows 12 of 16, and 2 active", progressIs(d.Cluster, "2 active, 12 of 16")},
		{"upkeep status lists its shares", func() error { return d.showUpkeep(ctx, "status") }},
		{"the demo marked the pods in us Succeeded", finishShare(us)},
		{"the Job is Complete", kubectl("wait", "--for=condition=Complete", "job/render")},
		{"as kubectl shows it", kubectl("get", "jobs,memberclusters")},
		{"the Job is deleted", kubectl("delete", "job", "render")},
		{"so is its share in eu", progressIs(eu, "")},
		{"and in us", progressIs(us, "")},
	})
}

// addMember starts a control plane, and registers it with the hub as a MemberCluster.
func (d *demo) addMember(ctx context.Context, name string) (*testbed.Cluster, error) {
	member, account, err := testbed.StartMember(ctx)
	if err != nil {
		return nil, err
	}
	d.OnStop(member.Stop)
	manifests := testbed.MemberYAML(name, testbed.Kubeconfig(account), "")
	if _, err := d.Kubectl(ctx, manifests, "apply", "-f-"); err != nil {
		return nil, err
	}
	return member, nil
}
