apiVersion: v1
kind: ServiceAccount
metadata: {name: upkeep-scale, namespace: upkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-scale}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-scale}
subjects: [{kind: ServiceAccount, name: upkeep-scale, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: upkeep-scale-alarm, namespace: upkeep-system}
rules:
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [get], resourceNames: [upkeep-heartbeat, upkeep-alarm-scale]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [update], resourceNames: [upkeep-alarm-scale]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [create]}
- {apiGroups: [sources.knative.dev], resources: [apiserversources], verbs: [get], resourceNames: [upkeep]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: upkeep-scale-alarm, namespace: upkeep-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upkeep-scale-alarm}
subjects: [{kind: ServiceAccount, name: upkeep-scale, namespace: upkeep-system}]
---
# Collects your grants for kinds of your own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-scale-extra}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {upkeep.dev/aggregate-to-scale: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-scale-extra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-scale-extra}
subjects: [{kind: ServiceAccount, name: upkeep-scale, namespace: upkeep-system}]
