# That account has the roles of all its functions.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-standalone-scale}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-scale}
subjects: [{kind: ServiceAccount, name: upkeep, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-standalone-cleanup}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-cleanup}
subjects: [{kind: ServiceAccount, name: upkeep, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-standalone-backup}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-backup}
subjects: [{kind: ServiceAccount, name: upkeep, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-standalone-scale-extra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-scale-extra}
subjects: [{kind: ServiceAccount, name: upkeep, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-standalone-cleanup-extra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-cleanup-extra}
subjects: [{kind: ServiceAccount, name: upkeep, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-standalone-backup-extra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-backup-extra}
subjects: [{kind: ServiceAccount, name: upkeep, namespace: upkeep-system}]
