# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-scale-keda
  labels: {upkeep.dev/aggregate-to-scale: "true"}
rules:
- {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [get, list, patch]}
