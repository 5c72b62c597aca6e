# Preview environments sleep at night, and are deleted after a week, with a day's notice.
# Needs the chart's cleanup.kinds={namespaces}. To keep one for longer: upkeep extend namespace/NAME --for 3d
apiVersion: upkeep.dev/v1alpha1
kind: ClusterScaleSchedule
metadata: {name: previews}
spec:
  namespaceSelector: {matchLabels: {env: preview}}
  targets:
  - {apiVersion: apps/v1, kind: Deployment, selector: {}}
  - {apiVersion: apps/v1, kind: StatefulSet, selector: {}}
  timeZone: Europe/Berlin
  rules:
  - {name: morning, schedule: "0 8 * * MON-FRI", restore: true}
  - {name: night, schedule: "0 20 * * *", replicas: 0}
---
apiVersion: upkeep.dev/v1alpha1
kind: ClusterCleanupPolicy
metadata: {name: previews}
spec:
  namespaceSelector: {matchLabels: {env: preview}}
  resources:
  - {apiVersion: v1, kind: Namespace, maxAge: 7d, notice: 24h, maxDeletions: 10}
