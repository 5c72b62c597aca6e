# Whoever may edit a namespace may write its policies, but not their status;
# config/admission holds each policy to its author's own rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
- {apiGroups: [upkeep.dev], resources: [scaleschedules, cleanuppolicies, backupschedules], verbs: [get, list, watch, create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- {apiGroups: [upkeep.dev], resources: [scaleschedules, cleanuppolicies, backupschedules], verbs: [get, list, watch]}
