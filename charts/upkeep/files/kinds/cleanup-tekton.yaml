# Lets cleanup delete Tekton's finished runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-tekton
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [tekton.dev], resources: [pipelineruns, taskruns], verbs: [get, list, delete]}
