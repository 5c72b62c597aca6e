# The account under which Knative's adapter watches.
apiVersion: v1
kind: ServiceAccount
metadata: {name: upkeep-sources, namespace: upkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: upkeep-sources}
rules:
- {apiGroups: [upkeep.dev], resources: ["*"], verbs: [get, list, watch]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, list, watch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-sources}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-sources}
subjects:
- {kind: ServiceAccount, name: upkeep-sources, namespace: upkeep-system}
