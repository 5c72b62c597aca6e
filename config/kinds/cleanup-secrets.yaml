# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-secrets
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [""], resources: [secrets], verbs: [get, list, patch, delete]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [""], resources: [replicationcontrollers], verbs: [list]}
- {apiGroups: [apps], resources: [deployments], verbs: [list]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [list]}
- {apiGroups: [apps], resources: [daemonsets], verbs: [list]}
- {apiGroups: [apps], resources: [replicasets], verbs: [list]}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [list]}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
