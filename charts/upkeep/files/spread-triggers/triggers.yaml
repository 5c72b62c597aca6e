# Pings that are addressed to nobody, such as the heartbeat.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-spread-pings}
spec:
  broker: upkeep
  filters:
  - exact: {type: dev.knative.sources.ping}
  - not:
      any: [{exact: {function: scale}}, {exact: {function: cleanup}}, {exact: {function: backup}}, {exact: {function: spread}}]
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-spread}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Events addressed to spread: its alarm, and any source of its own.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-spread-own}
spec:
  broker: upkeep
  filters:
  - exact: {function: spread}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-spread}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Every Job, since a reference does not say who manages it.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-spread-jobs}
spec:
  broker: upkeep
  filters:
  - prefix: {type: dev.knative.apiserver.}
  - exact: {kind: Job}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-spread}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Changes to the members.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-spread-members}
spec:
  broker: upkeep
  filters:
  - prefix: {type: dev.knative.apiserver.}
  - exact: {kind: MemberCluster}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-spread}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
