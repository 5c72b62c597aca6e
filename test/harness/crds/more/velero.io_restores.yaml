apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: restores.velero.io}
spec:
  group: velero.io
  scope: Namespaced
  names: {kind: Restore, plural: restores}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
