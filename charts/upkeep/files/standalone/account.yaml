# One process, so one account with the roles of all its functions, and the right to watch.
apiVersion: v1
kind: ServiceAccount
metadata: {name: upkeep, namespace: upkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-standalone}
rules:
- {apiGroups: [upkeep.dev], resources: ["*"], verbs: [list, watch]}
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [list, watch]}
- {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list, watch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-standalone}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-standalone}
subjects: [{kind: ServiceAccount, name: upkeep, namespace: upkeep-system}]
---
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
