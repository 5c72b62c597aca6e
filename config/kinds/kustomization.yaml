# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
# The rights to all the kinds that an install may opt in to. Each file can be applied by itself too.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- cleanup-argo-workflows.yaml
- cleanup-configmaps.yaml
- cleanup-namespaces.yaml
- cleanup-persistentvolumeclaims.yaml
- cleanup-pods.yaml
- cleanup-secrets.yaml
- cleanup-serviceaccounts.yaml
- cleanup-tekton.yaml
- scale-cloudnative-pg.yaml
- scale-daemonsets.yaml
- scale-keda.yaml
- scale-knative.yaml
