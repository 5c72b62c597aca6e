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
  - {name: morning, schedule: "30 7 * * MON-FRI", restore: true, excludeCalendars: [holidays]}
  - {name: night, schedule: "0 20 * * *", replicas: 0}
---
apiVersion: upkeep.dev/v1alpha1
kind: Calendar
metadata: {name: holidays}
spec: {dates: ["IN_4_DAYS"]}
---
apiVersion: upkeep.dev/v1alpha1
kind: Override
metadata: {name: late-release, namespace: search-dev, annotations: {upkeep.dev/requested-by: developer}}
spec: {effect: Awake, until: "IN_3_HOURS", reason: release 4.2}
---
apiVersion: upkeep.dev/v1alpha1
kind: Override
metadata: {name: migration, namespace: databases, annotations: {upkeep.dev/requested-by: admin}}
spec: {effect: Freeze, until: "IN_3_HOURS", reason: schema migration}
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: trial, namespace: docs-dev}
spec:
  dryRun: true
  timeZone: Europe/Berlin
  targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}]
  rules:
  - {name: morning, schedule: "0 9 * * MON-FRI", restore: true}
  - {name: night, schedule: "0 18 * * *", replicas: 0}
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
# For the previews, the night has just begun, whatever the time is.
apiVersion: upkeep.dev/v1alpha1
kind: ClusterScaleSchedule
metadata: {name: previews}
spec:
  namespaceSelector: {matchLabels: {env: preview}}
  enforce: true
  targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}]
  rules:
  - {name: night, schedule: "0 LAST_HOUR * * *", replicas: 0}
  - {name: morning, schedule: "0 HOUR_IN_10 * * *", restore: true}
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
apiVersion: upkeep.dev/v1alpha1
kind: CleanupPolicy
metadata: {name: reports, namespace: preview-42}
spec: {succeeded: {ttl: 6h}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: team, namespace: preview-42}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: developer}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: render, namespace: default}
spec:
  managedBy: upkeep.dev/spread
  parallelism: 4
  completions: 16
  template: {spec: {restartPolicy: Never, containers: [{name: render, image: busybox}]}}
