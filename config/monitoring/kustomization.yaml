# Needs the Prometheus Operator, and kube-state-metrics started with this ConfigMap's file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: upkeep-system
resources:
- alerts.yaml
- role.yaml
configMapGenerator:
- name: upkeep-state-metrics
  files: [kube-state-metrics.yaml]
  options: {disableNameSuffixHash: true}
