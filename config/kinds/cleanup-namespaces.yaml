# Code generated from internal/catalog by `make generate`. DO NOT EDIT.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-cleanup-namespaces
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, patch, delete]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list]}
- {apiGroups: [apps], resources: [deployments], verbs: [list]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [list]}
- {apiGroups: [apps], resources: [replicasets], verbs: [list]}
- {apiGroups: [apps], resources: [controllerrevisions], verbs: [list]}
- {apiGroups: [batch], resources: [jobs], verbs: [list]}
- {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [list]}
- {apiGroups: [groupsnapshot.storage.k8s.io], resources: [volumegroupsnapshots], verbs: [list]}
- {apiGroups: [velero.io], resources: [backups], verbs: [list]}
- {apiGroups: [postgresql.cnpg.io], resources: [backups], verbs: [list]}
- {apiGroups: [apps.nebula-graph.io], resources: [nebulabackups], verbs: [list]}
