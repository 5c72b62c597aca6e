# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-argo-workflows
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [argoproj.io], resources: [workflows], verbs: [get, list, delete]}
