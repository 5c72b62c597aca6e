# A kind that no real project has, which sleeps by a field.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.sleepy.example.com}
spec:
  group: sleepy.example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sleepy-caches
  labels: {upkeep.dev/aggregate-to-scale: "true"}
rules:
- {apiGroups: [sleepy.example.com], resources: [caches], verbs: [get, list, patch, "sleep:.spec.runtime.paused"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: expiring-kinds
  labels: {upkeep.dev/aggregate-to-cleanup: "true"}
rules:
- {apiGroups: [sleepy.example.com], resources: [caches], verbs: [get, list, delete]}
