---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
- apiGroups:
  - batch
  resources:
  - cronjobs
  verbs:
  - get
  - list
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - delete
  - get
  - list
- apiGroups:
  - upkeep.dev
  resources:
  - backupschedules
  - calendars
  - clusterbackupschedules
  - clusterscaleschedules
  - scaleschedules
  verbs:
  - list
- apiGroups:
  - upkeep.dev
  resources:
  - cleanuppolicies
  - clustercleanuppolicies
  verbs:
  - get
  - list
- apiGroups:
  - upkeep.dev
  resources:
  - cleanuppolicies/status
  - clustercleanuppolicies/status
  - clusteroverrides/status
  - overrides/status
  verbs:
  - update
- apiGroups:
  - upkeep.dev
  resources:
  - clusteroverrides
  - overrides
  verbs:
  - delete
  - get
  - list
