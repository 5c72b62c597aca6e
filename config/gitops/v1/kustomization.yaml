# Keeps Flux and Argo CD from undoing a resize. It needs Kubernetes 1.36; for an earlier one, see ../v1beta1.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- policy.yaml
