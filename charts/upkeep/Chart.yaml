apiVersion: v2
name: upkeep
description: Scales workloads on a schedule, cleans up finished Jobs, and makes and prunes backups
type: application
# A release sets both versions from its tag.
version: 0.0.0
appVersion: latest
kubeVersion: ">=1.32.0-0"
keywords: [knative, scheduling, autoscaling, cleanup, backup]
