# Lets cleanup announce and delete ConfigMaps, and look for what uses one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-configmaps
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, patch, delete]}
- {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list]}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [list]}
