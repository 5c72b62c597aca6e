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
  - ""
  resources:
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  - statefulsets
  verbs:
  - get
- apiGroups:
  - apps.nebula-graph.io
  resources:
  - nebulabackups
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apps.nebula-graph.io
  resources:
  - nebularestores
  verbs:
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - groupsnapshot.storage.k8s.io
  resources:
  - volumegroupsnapshots
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - postgresql.cnpg.io
  resources:
  - backups
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - postgresql.cnpg.io
  resources:
  - clusters
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - snapshot.storage.k8s.io
  resources:
  - volumesnapshots
  verbs:
  - create
  - delete
  - get
  - list
  - patch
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
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - upkeep.dev
  resources:
  - backupschedules/status
  - clusterbackupschedules/status
  - clusteroverrides/status
  - overrides/status
  verbs:
  - update
- apiGroups:
  - upkeep.dev
  resources:
  - calendars
  - clustercleanuppolicies
  - clusterscaleschedules
  verbs:
  - list
  - watch
- apiGroups:
  - upkeep.dev
  resources:
  - clusterbackupschedules
  verbs:
  - get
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
  - velero.io
  resources:
  - backups
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - velero.io
  resources:
  - deletebackuprequests
  verbs:
  - create
  - list
  - watch
- apiGroups:
  - velero.io
  resources:
  - podvolumerestores
  verbs:
  - list
- apiGroups:
  - velero.io
  resources:
  - restores
  verbs:
  - create
  - delete
  - get
  - list
  - watch
