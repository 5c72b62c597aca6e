# Gives namespace shop its own copy of scale, on Knative, for slots at 08:00 and 20:00. Apply it in Upkeep's namespace.
# The copy answers the flood of events after each resize. The main Service keeps the cluster policies' statuses,
# and its heartbeat is what notices the end of an awake-until. See docs/guides/environments.md.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: upkeep-scale-shop
  labels: {networking.knative.dev/visibility: cluster-local}
spec:
  template:
    metadata:
      annotations: {autoscaling.knative.dev/max-scale: "1", autoscaling.knative.dev/window: 6s}
    spec:
      timeoutSeconds: 30
      serviceAccountName: upkeep-scale
      containers:
      - image: registry.example.com/upkeep
        args: [serve]
        env:
        - {name: UPKEEP_FUNCTIONS, value: scale}
        # No heartbeat is there, so this copy keeps no alarm and starts no sweep.
        - {name: UPKEEP_NAMESPACE, value: none}
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-scale-shop}
spec:
  broker: upkeep
  filters:
  - exact: {namespace: shop}
  - any: [{exact: {kind: Deployment}}, {exact: {kind: StatefulSet}}, {exact: {kind: HorizontalPodAutoscaler}}]
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-scale-shop}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata: {name: upkeep-scale-shop}
spec:
  schedule: "50 59 7,19 * * *"    # 10 s before the slots
  timezone: Europe/Berlin
  contentType: application/json
  data: '{"namespace": "shop"}'
  sink:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-scale-shop}
