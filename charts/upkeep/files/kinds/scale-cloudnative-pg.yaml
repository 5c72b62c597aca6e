# Lets scale hibernate CloudNativePG's Clusters, and set their instances.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-scale-cloudnative-pg
  labels: {upkeep.dev/aggregate-to-scale: "true"}
rules:
- {apiGroups: [postgresql.cnpg.io], resources: [clusters], verbs: [get, list, patch]}
