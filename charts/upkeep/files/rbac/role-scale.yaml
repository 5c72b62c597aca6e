---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-scale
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
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  - statefulsets
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - autoscaling
  resources:
  - horizontalpodautoscalers
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - batch
  resources:
  - cronjobs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - sources.knative.dev
  resources:
  - pingsources
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - upkeep.dev
  resources:
  - backupschedules
  - clusterscaleschedules
  - scaleschedules
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - upkeep.dev
  resources:
  - calendars
  - clusterbackupschedules
  - clustercleanuppolicies
  verbs:
  - list
  - watch
- apiGroups:
  - upkeep.dev
  resources:
  - clusteroverrides
  - overrides
  verbs:
  - delete
  - get
  - list
  - watch
- apiGroups:
  - upkeep.dev
  resources:
  - clusteroverrides/status
  - clusterscaleschedules/status
  - overrides/status
  - scaleschedules/status
  verbs:
  - update
