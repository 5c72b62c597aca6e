# Adds spread to config/standalone.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- ../base
patches:
- target: {kind: "(Cluster)?RoleBinding", name: "upkeep-spread(-home)?"}
  patch: '[{"op": "replace", "path": "/subjects/0/name", "value": "upkeep"}]'
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: upkeep, namespace: upkeep-system}
    spec:
      template:
        spec:
          containers:
          - name: upkeep
            env: [{name: UPKEEP_FUNCTIONS, value: "scale,cleanup,backup,spread"}]
