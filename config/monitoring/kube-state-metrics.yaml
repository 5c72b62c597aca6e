# For kube-state-metrics' --custom-resource-state-config-file. It turns the policies' status into metrics,
# which are there while Upkeep is at zero pods.
kind: CustomResourceStateMetrics
spec:
  resources:
  - groupVersionKind: {group: upkeep.dev, version: v1alpha1, kind: ScaleSchedule}
    metricNamePrefix: upkeep_policy
    labelsFromPath: {name: [metadata, name], namespace: [metadata, namespace]}
    metrics:
    - &condition
      name: condition
      help: 1 if the condition is True
      each:
        type: Gauge
        gauge: {path: [status, conditions], labelsFromPath: {type: [type], reason: [reason]}, valueFrom: [status]}
    - &next
      name: next_time
      help: When something is next due, in Unix seconds
      each: {type: Gauge, gauge: {path: [status, nextTime], nilIsZero: true}}
    - &generation
      name: generation
      help: The generation of the spec
      each: {type: Gauge, gauge: {path: [metadata, generation]}}
    - &observed
      name: observed_generation
      help: The generation that Upkeep has seen
      each: {type: Gauge, gauge: {path: [status, observedGeneration], nilIsZero: true}}
    - &replicas
      name: freed_replicas
      help: The replicas that it frees now, less those that it adds
      each: {type: Gauge, gauge: {path: [status, savings, current, replicas], nilIsZero: true}}
    - &cpu
      name: freed_cpu_cores
      help: The CPU that those request
      each: {type: Gauge, gauge: {path: [status, savings, current, cpu], nilIsZero: true}}
    - &memory
      name: freed_memory_gibibytes
      help: The memory that those request
      each: {type: Gauge, gauge: {path: [status, savings, current, memoryGiB], nilIsZero: true}}
  - groupVersionKind: {group: upkeep.dev, version: v1alpha1, kind: ClusterScaleSchedule}
    metricNamePrefix: upkeep_policy
    labelsFromPath: {name: [metadata, name]}
    # Without this empty label, Prometheus would give the series the namespace of kube-state-metrics.
    commonLabels: &noNamespace {namespace: ""}
    metrics: [*condition, *next, *generation, *observed, *replicas, *cpu, *memory]
  - groupVersionKind: {group: upkeep.dev, version: v1alpha1, kind: CleanupPolicy}
    metricNamePrefix: upkeep_policy
    labelsFromPath: {name: [metadata, name], namespace: [metadata, namespace]}
    metrics: [*condition, *next, *generation, *observed]
  - groupVersionKind: {group: upkeep.dev, version: v1alpha1, kind: ClusterCleanupPolicy}
    metricNamePrefix: upkeep_policy
    labelsFromPath: {name: [metadata, name]}
    commonLabels: *noNamespace
    metrics: [*condition, *next, *generation, *observed]
  - groupVersionKind: {group: upkeep.dev, version: v1alpha1, kind: ClusterBackupSchedule}
    metricNamePrefix: upkeep_policy
    labelsFromPath: {name: [metadata, name]}
    commonLabels: *noNamespace
    metrics: [*condition, *next, *generation, *observed]
  - groupVersionKind: {group: upkeep.dev, version: v1alpha1, kind: MemberCluster}
    metricNamePrefix: upkeep_policy
    labelsFromPath: {name: [metadata, name]}
    commonLabels: *noNamespace
    metrics: [*condition]
  - groupVersionKind: {group: upkeep.dev, version: v1alpha1, kind: BackupSchedule}
    metricNamePrefix: upkeep_policy
    labelsFromPath: {name: [metadata, name], namespace: [metadata, namespace]}
    metrics:
    - *condition
    - *next
    - *generation
    - *observed
    - name: fresh_until
      help: When the newest successful backup becomes too old, in Unix seconds
      each: {type: Gauge, gauge: {path: [status, freshUntil], nilIsZero: true}}
    - name: verified_until
      help: When a drill must have passed again, in Unix seconds
      each: {type: Gauge, gauge: {path: [status, verifiedUntil], nilIsZero: true}}
    - name: dropped_claims
      help: The PVCs that had backups, still exist, and are no longer selected
      each: {type: Gauge, gauge: {path: [status, droppedClaims], nilIsZero: true}}
