# Alerts, scraping and a dashboard for kube-prometheus-stack, which also needs the values in stack-values.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# The stack's namespace. Its kube-state-metrics can mount a ConfigMap from no other.
namespace: monitoring
# The stack's Helm release. Its Prometheus ignores a rule or a PodMonitor that lacks this label.
labels:
- pairs: {release: kube-prometheus-stack}

resources:
- alerts.yaml
- pod-monitor.yaml
- role.yaml
- role-binding.yaml

generatorOptions: {disableNameSuffixHash: true}
configMapGenerator:
- name: upkeep-state-metrics
  files: [kube-state-metrics.yaml]
- name: upkeep-dashboard
  # Grafana's sidecar writes the dashboards of all ConfigMaps to one folder, so the key has to be unique there.
  files: [upkeep.json=dashboard.json]
  options:
    labels: {grafana_dashboard: "1"}

# The account of kube-state-metrics follows from the two names above, so each of them is written only once.
replacements:
- source: {kind: PrometheusRule, fieldPath: metadata.namespace}
  targets:
  - select: {kind: ClusterRoleBinding}
    fieldPaths: [subjects.0.namespace]
- source: {kind: PrometheusRule, fieldPath: metadata.labels.release}
  targets:
  - select: {kind: ClusterRoleBinding}
    fieldPaths: [subjects.0.name]
    options: {delimiter: -kube-state-metrics, index: 0}
