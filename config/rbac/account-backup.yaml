apiVersion: v1
kind: ServiceAccount
metadata: {name: upkeep-backup, namespace: upkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-backup}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-backup}
subjects: [{kind: ServiceAccount, name: upkeep-backup, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: upkeep-backup-alarm, namespace: upkeep-system}
rules:
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [get], resourceNames: [upkeep-heartbeat, upkeep-alarm-backup]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [update], resourceNames: [upkeep-alarm-backup]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [create]}
- {apiGroups: [sources.knative.dev], resources: [apiserversources], verbs: [get], resourceNames: [upkeep]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: upkeep-backup-alarm, namespace: upkeep-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upkeep-backup-alarm}
subjects: [{kind: ServiceAccount, name: upkeep-backup, namespace: upkeep-system}]
---
# Collects your grants for kinds of your own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-backup-extra}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {upkeep.dev/aggregate-to-backup: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-backup-extra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-backup-extra}
subjects: [{kind: ServiceAccount, name: upkeep-backup, namespace: upkeep-system}]
