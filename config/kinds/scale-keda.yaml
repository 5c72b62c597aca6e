# Lets scale pause KEDA's ScaledObjects, and move their bounds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-scale-keda
  labels: {upkeep.dev/aggregate-to-scale: "true"}
rules:
- {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [get, list, patch]}
