# Mode Reference throughout: whole objects could carry secrets, and a function reads what it needs anyway.
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata: {name: upkeep-policies}
spec:
  mode: Reference
  serviceAccountName: upkeep-sources
  namespaceSelector: {}
  resources:
  - {apiVersion: upkeep.dev/v1alpha1, kind: ScaleSchedule}
  - {apiVersion: upkeep.dev/v1alpha1, kind: ClusterScaleSchedule}
  - {apiVersion: upkeep.dev/v1alpha1, kind: CleanupPolicy}
  - {apiVersion: upkeep.dev/v1alpha1, kind: ClusterCleanupPolicy}
  - {apiVersion: upkeep.dev/v1alpha1, kind: BackupSchedule}
  - apiVersion: sources.knative.dev/v1
    kind: PingSource
    selector:
      matchExpressions: [{key: upkeep.dev/alarm, operator: DoesNotExist}]
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: upkeep}
---
# Every Job, for cleanup.
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata: {name: upkeep-jobs}
spec:
  mode: Reference
  serviceAccountName: upkeep-sources
  namespaceSelector: {}
  resources:
  - {apiVersion: batch/v1, kind: Job}
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: upkeep}
---
# References carry no labels, so backup has a source of its own and sleeps through other Jobs.
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata: {name: upkeep-backups}
spec:
  mode: Reference
  serviceAccountName: upkeep-sources
  namespaceSelector: {}
  resources:
  - apiVersion: batch/v1
    kind: Job
    selector:
      matchExpressions: [{key: upkeep.dev/schedule, operator: Exists}]
  ceOverrides:
    extensions: {function: backup}
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: upkeep}
---
# Workloads that are away from their original size, for awake-until, enforce and deploys.
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata: {name: upkeep-resized}
spec:
  mode: Reference
  serviceAccountName: upkeep-sources
  namespaceSelector: {}
  resources:
  - apiVersion: apps/v1
    kind: Deployment
    selector:
      matchExpressions: [{key: upkeep.dev/saved-replicas, operator: Exists}]
  - apiVersion: apps/v1
    kind: StatefulSet
    selector:
      matchExpressions: [{key: upkeep.dev/saved-replicas, operator: Exists}]
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    selector:
      matchExpressions: [{key: upkeep.dev/hold, operator: Exists}, {key: upkeep.dev/hold, operator: NotIn, values: [awake]}]
  ceOverrides:
    extensions: {function: scale}
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: upkeep}
