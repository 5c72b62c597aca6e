# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-serviceaccounts
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, patch, delete]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [""], resources: [replicationcontrollers], verbs: [list]}
- {apiGroups: [apps], resources: [deployments], verbs: [list]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [list]}
- {apiGroups: [apps], resources: [daemonsets], verbs: [list]}
- {apiGroups: [apps], resources: [replicasets], verbs: [list]}
