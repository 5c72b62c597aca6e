# Whoever may edit a namespace may write its policies and Overrides, but not their status;
# config/admission holds each policy to its author's own rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
- {apiGroups: [upkeep.dev], resources: [scaleschedules, cleanuppolicies, backupschedules, overrides], verbs: [get, list, watch, create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
- {apiGroups: [upkeep.dev], resources: [scaleschedules, cleanuppolicies, backupschedules, overrides], verbs: [get, list, watch]}
---
# Anyone who writes a policy may use a Calendar, and so must be able to see what it holds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-calendars}
rules:
- {apiGroups: [upkeep.dev], resources: [calendars], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-calendars}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-calendars}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}]
