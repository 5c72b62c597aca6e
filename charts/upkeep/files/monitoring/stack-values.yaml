# Helm values for kube-prometheus-stack 73.2.2 or later. They make its kube-state-metrics read Upkeep's ConfigMap.
kube-state-metrics:
  customResourceState:
    enabled: true
    create: false
    name: upkeep-state-metrics
    key: kube-state-metrics.yaml
