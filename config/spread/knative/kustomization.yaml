# Adds spread to config/knative.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- ../base
- ../triggers
- spread.yaml
