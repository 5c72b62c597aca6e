apiVersion: v1
kind: ServiceAccount
metadata: {name: upkeep-cleanup, namespace: upkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-cleanup}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-cleanup}
subjects: [{kind: ServiceAccount, name: upkeep-cleanup, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: upkeep-cleanup-alarm, namespace: upkeep-system}
rules:
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [get], resourceNames: [upkeep-heartbeat, upkeep-alarm-cleanup]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [update], resourceNames: [upkeep-alarm-cleanup]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [create]}
- {apiGroups: [sources.knative.dev], resources: [apiserversources], verbs: [get], resourceNames: [upkeep]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: upkeep-cleanup-alarm, namespace: upkeep-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upkeep-cleanup-alarm}
subjects: [{kind: ServiceAccount, name: upkeep-cleanup, namespace: upkeep-system}]
---
# Collects your grants for kinds of your own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-cleanup-extra}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {upkeep.dev/aggregate-to-cleanup: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-cleanup-extra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-cleanup-extra}
subjects: [{kind: ServiceAccount, name: upkeep-cleanup, namespace: upkeep-system}]
