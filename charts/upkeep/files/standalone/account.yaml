# One process, so one account, and the right to watch.
apiVersion: v1
kind: ServiceAccount
metadata: {name: upkeep, namespace: upkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-standalone}
rules:
- {apiGroups: [upkeep.dev], resources: ["*"], verbs: [list, watch]}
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
