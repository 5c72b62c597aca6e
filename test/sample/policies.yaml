apiVersion: upkeep.dev/v1alpha1
kind: ClusterScaleSchedule
metadata: {name: development}
spec:
  namespaceSelector: {matchLabels: {env: dev}}
  overridable: true
  enforce: true
  timeZone: Europe/Berlin
  targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}]
  rules:
  - {name: morning, schedule: "30 7 * * MON-FRI", restore: true}
  - {name: night, schedule: "0 20 * * *", replicas: 0}
---
# This team works from Toronto.
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: late-shift, namespace: mobile-dev}
spec:
  enforce: true
  timeZone: America/Toronto
  targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}]
  rules:
  - {name: morning, schedule: "0 8 * * MON-FRI", restore: true}
  - {name: night, schedule: "0 19 * * *", replicas: 0}
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: traffic, namespace: storefront}
spec:
  enforce: true
  timeZone: Europe/Berlin
  targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]
  rules:
  - {name: day, schedule: "0 6,21 * * *", restore: true}
  - {name: evening, schedule: "0 17 * * *", minReplicas: 8}
  - {name: quiet, schedule: "0 0 * * *", maxReplicas: 2}
---
# This one sleeps until someone wakes it, whatever the time is.
apiVersion: upkeep.dev/v1alpha1
kind: ClusterScaleSchedule
metadata: {name: on-demand}
spec:
  namespaceSelector: {matchLabels: {env: on-demand}}
  enforce: true
  timeZone: Europe/Berlin
  targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}]
  rules:
  - {name: parked, schedule: "@daily", replicas: 0}
  - {name: next-load-test, schedule: "@date 2099-01-01", restore: true}
---
apiVersion: upkeep.dev/v1alpha1
kind: ClusterCleanupPolicy
metadata: {name: previews}
spec:
  namespaceSelector: {matchLabels: {env: preview}}
  resources: [{apiVersion: v1, kind: Namespace, maxAge: 20h, notice: 20h}]
---
apiVersion: upkeep.dev/v1alpha1
kind: CleanupPolicy
metadata: {name: builds, namespace: ci}
spec:
  succeeded: {ttl: 1d}
  failed: {ttl: 3d}
---
apiVersion: batch/v1
kind: Job
metadata: {name: render, namespace: default}
spec:
  managedBy: upkeep.dev/spread
  parallelism: 4
  completions: 16
  template: {spec: {restartPolicy: Never, containers: [{name: render, image: busybox}]}}
