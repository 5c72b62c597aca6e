# Pings that are addressed to nobody, such as the heartbeat.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-scale-pings}
spec:
  broker: upkeep
  filters:
  - exact: {type: dev.knative.sources.ping}
  - not:
      any: [{exact: {function: scale}}, {exact: {function: cleanup}}, {exact: {function: backup}}, {exact: {function: spread}}]
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-scale}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Events addressed to scale: its alarm, and any source of its own.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-scale-own}
spec:
  broker: upkeep
  filters:
  - exact: {function: scale}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-scale}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Changes to what gives the slots, and to BackupSchedules, for needsAwake.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-scale-policies}
spec:
  broker: upkeep
  filters:
  - prefix: {type: dev.knative.apiserver.}
  - any:
    - exact: {kind: ScaleSchedule}
    - exact: {kind: ClusterScaleSchedule}
    - exact: {kind: PingSource}
    - exact: {kind: Calendar}
    - exact: {kind: Override}
    - exact: {kind: ClusterOverride}
    - exact: {kind: BackupSchedule}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-scale}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Changes to workloads that are resized, since the source reports no others, and to Namespaces, for awake-until.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-scale-workloads}
spec:
  broker: upkeep
  filters:
  - prefix: {type: dev.knative.apiserver.}
  - any:
    - exact: {kind: Deployment}
    - exact: {kind: StatefulSet}
    - exact: {kind: HorizontalPodAutoscaler}
    - all: [{exact: {kind: Namespace}}, {suffix: {type: .update}}]
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-scale}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
