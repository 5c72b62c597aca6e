# Takes the ApiServerSource, and so the one standing pod, out of config/knative or config/eventing.
# Edits are then seen at the next heartbeat.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: ServiceAccount|ClusterRole|ClusterRoleBinding, name: upkeep-sources}
  patch: '{"$patch": "delete", "kind": "any", "metadata": {"name": "any"}}'
- target: {kind: ApiServerSource, name: upkeep}
  patch: '{"$patch": "delete", "kind": "any", "metadata": {"name": "any"}}'
