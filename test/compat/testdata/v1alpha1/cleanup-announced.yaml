# Written by the functions of commit 2c3b458, and dumped at Mon 10:00 on the rig's clock. Do not edit.
# The deletion of a PVC is announced for 12:00:01.
---
apiVersion: upkeep.dev/v1alpha1
kind: CleanupPolicy
metadata:
  creationTimestamp: "2026-12-31T08:59:58Z"
  generation: 1
  name: age
  namespace: stored-namespace
  resourceVersion: "385"
  uid: 98922228-4565-4696-aa83-c4fdbd362615
spec:
  resources:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    maxAge: 1d
    notice: 2h
status:
  byKind:
  - announced: 1
    deleted: 0
    kept: 0
    kind: PersistentVolumeClaim
    waiting: 1
  conditions:
  - lastTransitionTime: "2101-01-03T10:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'will delete 1 PersistentVolumeClaim: PersistentVolumeClaim stored-namespace/scratch
      at 2101-01-03T12:00:01Z (it was created at 2026-12-31T08:59:58Z, with a maxAge
      of 1d)'
    time: "2101-01-03T10:00:00Z"
  nextTime: "2101-01-03T12:00:01Z"
  observedGeneration: 1
  upcoming:
  - object: PersistentVolumeClaim stored-namespace/scratch
    reason: it was created at 2026-12-31T08:59:58Z, with a maxAge of 1d
    time: "2101-01-03T12:00:01Z"
  waiting: 1
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    upkeep.dev/deleting-at: "2101-01-03T12:00:01Z"
  creationTimestamp: "2026-12-31T08:59:58Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    upkeep.dev/announced: b3c0301e-86dc-44f1-983e-c611342a6081-f444a206a1ce9605
  name: scratch
  namespace: stored-namespace
  resourceVersion: "384"
  uid: b3c0301e-86dc-44f1-983e-c611342a6081
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
status:
  phase: Pending
