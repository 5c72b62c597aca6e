package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/test/testbed"
)

func (d *demo) spread(ctx context.Context) error {
	fmt.Println("That is the hub. Starting two more control planes as its members, eu and us.")
	if _, err := d.Kubectl(ctx, "", "create", "namespace", "upkeep-system"); err != nil {
		return err
	}
	members := map[string]*testbed.Cluster{}
	for _, name := range []string{"eu", "us"} {
		member, account, err := testbed.StartMember(ctx)
		if err != nil {
			return err
		}
		members[name] = member
		d.OnStop(member.Stop)
		if _, err := d.Kubectl(ctx, testbed.MemberYAML(name, testbed.Kubeconfig(account), ""), "apply", "-f-"); err != nil {
			return err
		}
	}
	shows := func(c *testbed.Cluster, expected string) func() error {
		return func() error {
			got, err := c.Kubectl(ctx, "", "get", "jobs", "-o", "jsonpath={range .items[*]}{.status.active} active, {.status.succeeded} of {.spec.completions}{end}")
			return want(got, expected, err)
		}
	}
	end := func(name string) func() error {
		return func() error { return members[name].EndJob(ctx, "default", "render", corev1.PodSucceeded) }
	}
	kubectl := func(args ...string) func() error { return func() error { return d.kubectl(ctx, args...) } }
	return d.follow(ctx,
		step{"Job render is submitted to the hub", kubectl("apply", "-f", "examples/spread/job.yaml")},
		step{"eu runs 6 pods, for 12 completions", shows(members["eu"], "6 active,  of 12")},
		step{"us runs 2 pods, for 4 completions", shows(members["us"], "2 active,  of 4")},
		step{"the demo marked the pods in eu Succeeded", end("eu")},
		step{"the hub shows 12 of 16, and 2 active", shows(d.Cluster, "2 active, 12 of 16")},
		step{"the demo marked the pods in us Succeeded", end("us")},
		step{"the Job is Complete", kubectl("wait", "--for=condition=Complete", "job/render")},
		step{"as kubectl shows it", kubectl("get", "jobs,memberclusters")},
		step{"the Job is deleted", kubectl("delete", "job", "render")},
		step{"so is its share in eu", shows(members["eu"], "")},
		step{"and in us", shows(members["us"], "")},
	)
}
