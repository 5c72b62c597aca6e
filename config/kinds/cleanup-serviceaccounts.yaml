# Lets cleanup announce and delete ServiceAccounts, and look for what uses one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-serviceaccounts
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, patch, delete]}
- {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list]}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [list]}
