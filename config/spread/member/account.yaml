apiVersion: v1
kind: Namespace
metadata: {name: upkeep-member}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: upkeep-member, namespace: upkeep-member}
---
# Only get and list must be cluster-wide; the rest may be granted namespace by namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-member}
rules:
- {apiGroups: [batch], resources: [jobs], verbs: [get, list, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-member}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-member}
subjects: [{kind: ServiceAccount, name: upkeep-member, namespace: upkeep-member}]
