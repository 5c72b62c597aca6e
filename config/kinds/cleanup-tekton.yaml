# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-tekton
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [tekton.dev], resources: [pipelineruns], verbs: [get, list, delete]}
- {apiGroups: [tekton.dev], resources: [taskruns], verbs: [get, list, delete]}
