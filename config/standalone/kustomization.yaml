# One `upkeep run`, for a cluster without Knative.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
- account.yaml
- deployment.yaml
