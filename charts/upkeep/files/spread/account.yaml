apiVersion: v1
kind: ServiceAccount
metadata: {name: upkeep-spread, namespace: upkeep-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-spread}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-spread}
subjects: [{kind: ServiceAccount, name: upkeep-spread, namespace: upkeep-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: upkeep-spread-home, namespace: upkeep-system}
rules:
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [get], resourceNames: [upkeep-heartbeat, upkeep-alarm-spread]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [update], resourceNames: [upkeep-alarm-spread]}
- {apiGroups: [sources.knative.dev], resources: [pingsources], verbs: [create]}
- {apiGroups: [sources.knative.dev], resources: [apiserversources], verbs: [get], resourceNames: [upkeep]}
- {apiGroups: [""], resources: [secrets], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: upkeep-spread-home, namespace: upkeep-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upkeep-spread-home}
subjects: [{kind: ServiceAccount, name: upkeep-spread, namespace: upkeep-system}]
