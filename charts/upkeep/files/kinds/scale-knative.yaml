# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-scale-knative
  labels: {upkeep.dev/aggregate-to-scale: "true"}
rules:
- {apiGroups: [serving.knative.dev], resources: [revisions], verbs: [get, list, patch]}
- {apiGroups: [serving.knative.dev], resources: [services], verbs: [get, list]}
