---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-backup
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - get
  - list
- apiGroups:
  - sources.knative.dev
  resources:
  - pingsources
  verbs:
  - get
  - list
- apiGroups:
  - upkeep.dev
  resources:
  - backupschedules
  verbs:
  - get
  - list
- apiGroups:
  - upkeep.dev
  resources:
  - backupschedules/status
  verbs:
  - update
