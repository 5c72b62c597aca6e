# Lets scale put DaemonSets to sleep.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-scale-daemonsets
  labels: {upkeep.dev/aggregate-to-scale: "true"}
rules:
- {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, patch]}
