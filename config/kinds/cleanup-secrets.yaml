# Lets cleanup announce and delete Secrets, and look for what uses one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-secrets
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [""], resources: [secrets], verbs: [get, list, patch, delete]}
- {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list]}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [list]}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [list]}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
