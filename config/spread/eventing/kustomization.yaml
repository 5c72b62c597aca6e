# Adds spread to config/eventing.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- ../base
- ../triggers
- spread.yaml
patches:
- target: {kind: Trigger}
  patch: '[{"op": "replace", "path": "/spec/subscriber/ref/apiVersion", "value": "v1"}]'
