apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- scale-author.yaml
- cleanup-author.yaml
- backup-author.yaml
- backup-drill.yaml
- annotations.yaml
- scale-guard.yaml
- cleanup-guard.yaml
- limits.yaml
