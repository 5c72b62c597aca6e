# Plain Deployments, for Knative Eventing without Serving.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
- ../../triggers
- scale.yaml
- cleanup.yaml
- backup.yaml
patches:
- target: {kind: Trigger}
  patch: '[{"op": "replace", "path": "/spec/subscriber/ref/apiVersion", "value": "v1"}]'
