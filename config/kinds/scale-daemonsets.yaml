# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-scale-daemonsets
  labels: {upkeep.dev/aggregate-to-scale: "true"}
rules:
- {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, patch]}
