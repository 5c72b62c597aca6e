package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

func (d *demo) chores(ctx context.Context) error {
	if err := d.kubectl(ctx, "apply", "-f", "examples/demo"); err != nil {
		return err
	}
	replicas := func(n int32) func() error {
		return func() error {
			web, err := kube.Get[appsv1.Deployment](ctx, d.Kube, kube.Deployments.Ref("default", "web"))
			if err != nil {
				return err
			}
			return want(web.Status.Replicas, n, nil)
		}
	}
	jobs := func(q kube.Query, n int) func() error {
		return func() error {
			found, err := kube.All[batchv1.Job](ctx, d.Kube, kube.Jobs, q)
			return want(len(found), n, err)
		}
	}
	pods := func(n int) func() error {
		return func() error {
			found, err := d.PodsOf(ctx, "default", "report")
			return want(len(found), n, err)
		}
	}
	err := d.follow(ctx,
		step{"scale: Deployment web has 3 pods", replicas(3)},
		step{"cleanup: Job report has a pod", pods(1)},
		step{"cleanup: the demo marked that pod Succeeded, and the Job is Complete", func() error { return d.EndJob(ctx, "default", "report", corev1.PodSucceeded) }},
		step{"cleanup: its TTL of 3s ran out, and the Job is deleted", jobs(kube.Query{Name: "report"}, 0)},
		step{"cleanup: so is its pod", pods(0)},
		step{"scale: night has come, and web has 0 pods", replicas(0)},
		step{"backup: schedule dump has created a Job", jobs(kube.Query{Selector: v1alpha1.LabelSchedule + "=dump"}, 1)},
		step{"scale: morning has come, and web has its 3 pods back", replicas(3)},
	)
	if err != nil {
		return err
	}
	if err := d.kubectl(ctx, "get", "upkeep"); err != nil {
		return err
	}
	return d.kubectl(ctx, "events", "--for", "scaleschedule/short-day")
}
