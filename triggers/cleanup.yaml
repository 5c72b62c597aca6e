# Pings that are addressed to nobody, such as the heartbeat.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-cleanup-pings}
spec:
  broker: upkeep
  filters:
  - exact: {type: dev.knative.sources.ping}
  - not:
      any: [{exact: {function: scale}}, {exact: {function: cleanup}}, {exact: {function: backup}}, {exact: {function: spread}}]
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-cleanup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Events addressed to cleanup: its alarm, and any source of its own.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-cleanup-own}
spec:
  broker: upkeep
  filters:
  - exact: {function: cleanup}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-cleanup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Changes to the policies, and to Overrides.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-cleanup-policies}
spec:
  broker: upkeep
  filters:
  - prefix: {type: dev.knative.apiserver.}
  - any:
    - exact: {kind: CleanupPolicy}
    - exact: {kind: ClusterCleanupPolicy}
    - exact: {kind: Override}
    - exact: {kind: ClusterOverride}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-cleanup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# A Job finishes by an update; its deletion needs no answer.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-cleanup-jobs}
spec:
  broker: upkeep
  filters:
  - exact: {type: dev.knative.apiserver.ref.update}
  - exact: {kind: Job}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-cleanup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
