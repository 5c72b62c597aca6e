# Stand-ins for the CRDs of tools that `upkeep import` reads.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sleepinfos.kube-green.com}
spec:
  group: kube-green.com
  scope: Namespaced
  names: {kind: SleepInfo, plural: sleepinfos}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: snapshotschedules.snapscheduler.backube}
spec:
  group: snapscheduler.backube
  scope: Namespaced
  names: {kind: SnapshotSchedule, plural: snapshotschedules}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scheduledbackups.postgresql.cnpg.io}
spec:
  group: postgresql.cnpg.io
  scope: Namespaced
  names: {kind: ScheduledBackup, plural: scheduledbackups}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
