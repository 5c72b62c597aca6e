# Stand-ins for the kinds that show a restore at work.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nebularestores.apps.nebula-graph.io}
spec:
  group: apps.nebula-graph.io
  scope: Namespaced
  names: {kind: NebulaRestore, plural: nebularestores}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podvolumerestores.velero.io}
spec:
  group: velero.io
  scope: Namespaced
  names: {kind: PodVolumeRestore, plural: podvolumerestores}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
