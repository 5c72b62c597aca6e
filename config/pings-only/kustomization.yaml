# Takes the ApiServerSource, and so the one standing pod, out of config/knative or config/eventing.
# Edits are then seen at the next heartbeat.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: ServiceAccount|ClusterRole|ClusterRoleBinding, name: upkeep-sources}
  patch: '{"$patch": "delete", "kind": "any", "metadata": {"name": "any"}}'
- target: {kind: ApiServerSource, name: upkeep}
  patch: '{"$patch": "delete", "kind": "any", "metadata": {"name": "any"}}'
# So adding or removing this component starts new pods, which catch up with the policies.
- target: {group: apps|serving.knative.dev, name: upkeep-.*}
  patch: |
    kind: any
    metadata: {name: any}
    spec: {template: {metadata: {annotations: {upkeep.dev/sources: none}}}}
