# One source for all functions, since each ApiServerSource is a standing pod.
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata:
  name: upkeep
  annotations:
    # Otherwise every new or deleted namespace costs three access reviews for each kind in each namespace.
    features.knative.dev/apiserversource-skip-permissions-check: "true"
spec:
  # Whole objects could carry secrets, and a function reads what it needs anyway.
  mode: Reference
  serviceAccountName: upkeep-sources
  namespaceSelector: {}
  resources:
  - {apiVersion: upkeep.dev/v1alpha1, kind: ScaleSchedule}
  - {apiVersion: upkeep.dev/v1alpha1, kind: ClusterScaleSchedule}
  - {apiVersion: upkeep.dev/v1alpha1, kind: CleanupPolicy}
  - {apiVersion: upkeep.dev/v1alpha1, kind: ClusterCleanupPolicy}
  - {apiVersion: upkeep.dev/v1alpha1, kind: BackupSchedule}
  - {apiVersion: upkeep.dev/v1alpha1, kind: ClusterBackupSchedule}
  - {apiVersion: upkeep.dev/v1alpha1, kind: MemberCluster}
  - {apiVersion: upkeep.dev/v1alpha1, kind: Calendar}
  - {apiVersion: upkeep.dev/v1alpha1, kind: Override}
  - {apiVersion: upkeep.dev/v1alpha1, kind: ClusterOverride}
  - {apiVersion: batch/v1, kind: Job}
  - {apiVersion: v1, kind: Namespace}
  - apiVersion: sources.knative.dev/v1
    kind: PingSource
    selector:
      matchExpressions: [{key: upkeep.dev/alarm, operator: DoesNotExist}]
  # Workloads that are away from their original size, for awake-until, enforce and deploys.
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
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: upkeep}
