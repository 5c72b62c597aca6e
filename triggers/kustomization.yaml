apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: upkeep-system
resources:
- broker.yaml
- heartbeat.yaml
- sources.yaml
- sources-rbac.yaml
- scale.yaml
- cleanup.yaml
- backup.yaml
