# Triggers on a Broker that you already have. Events only wake a function, so it
# is safe to send it more of them, or the same ones twice.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: jobs-to-upkeep, namespace: shop}
spec:
  broker: default
  filters:
  - prefix: {type: dev.knative.apiserver.}
  - exact: {kind: Job}
  subscriber:
    ref: {apiVersion: v1, kind: Service, name: upkeep-cleanup, namespace: upkeep-system}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: pings-to-upkeep, namespace: shop}
spec:
  broker: default
  filters:
  - exact: {type: dev.knative.sources.ping}
  subscriber:
    ref: {apiVersion: v1, kind: Service, name: upkeep-scale, namespace: upkeep-system}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
