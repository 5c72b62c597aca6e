# Scrapes the metrics of Upkeep's own processes, in whichever namespace they run.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: upkeep}
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {app.kubernetes.io/name: upkeep}
  podMetricsEndpoints:
  - path: /metrics
    # On Knative Serving a pod lives for about 38 s, so the usual 30 s could miss it altogether.
    interval: 15s
    # Knative Serving lets a container declare only the port for its requests, so no port is selected by name.
    # Each port of the container is rewritten to 9464 instead, and Prometheus merges the targets that are then equal.
    relabelings:
    - action: keep
      sourceLabels: [__meta_kubernetes_pod_container_name]
      regex: upkeep
    - action: replace
      sourceLabels: [__address__]
      regex: '(.+):\d+'
      replacement: '${1}:9464'
      targetLabel: __address__
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
      targetLabel: component
