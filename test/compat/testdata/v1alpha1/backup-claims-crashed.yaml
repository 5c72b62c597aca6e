# Written by the functions of commit 71fb2b1, and dumped at Mon 02:00 on the rig's clock. Do not edit.
# All three claims have a snapshot of 01:00. The run of 02:00 is Claimed, and one of its snapshots exists.
# The pass lost the API server before it could create the others.
---
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:42Z"
  generation: 1
  name: db
  namespace: stored-namespace
  resourceVersion: "481"
  uid: 6fd2dcf0-5358-490a-9c90-5d589210ab80
spec:
  claimSelector:
    matchLabels:
      app: db
  freshWithin: 3h
  retention:
    keepLast: 1
  schedule: 0 * * * *
  template:
    apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    spec:
      volumeSnapshotClassName: standard
status:
  backups: 3
  conditions:
  - lastTransitionTime: "2101-01-03T01:05:00Z"
    message: a backup has succeeded within 3h
    observedGeneration: 1
    reason: Fresh
    status: "True"
    type: Fresh
  - lastTransitionTime: "2101-01-03T01:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  freshUntil: "2101-01-03T04:00:00Z"
  kept:
  - name: db-21010103t010000-a
    reason: the newest success
  - name: db-21010103t010000-b
    reason: the newest success
  - name: db-21010103t010000-c
    reason: the newest success
  lastAction:
    message: created VolumeSnapshot db-21010103t010000-a, db-21010103t010000-b, db-21010103t010000-c
    time: "2101-01-03T01:00:00Z"
  lastBackup: db-21010103t010000-c
  lastScheduleTime: "2101-01-03T02:00:00Z"
  lastSuccessfulTime: "2101-01-03T01:00:00Z"
  missedSlots: 9999
  nextTime: "2101-01-03T02:00:00Z"
  observedGeneration: 1
  run:
    pending:
    - a
    - b
    - c
    phase: Claimed
    since: "2101-01-03T02:00:00Z"
    slot: "2101-01-03T02:00:00Z"
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  creationTimestamp: "2026-12-25T13:03:42Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app: db
  name: a
  namespace: stored-namespace
  resourceVersion: "468"
  uid: a1672529-78d5-41e2-a5a6-4cf1eb03e55b
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  creationTimestamp: "2026-12-25T13:03:42Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app: db
  name: b
  namespace: stored-namespace
  resourceVersion: "469"
  uid: cdbf0b1c-4b2c-4d2d-835e-088c6bc41849
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  creationTimestamp: "2026-12-25T13:03:42Z"
  finalizers:
  - kubernetes.io/pvc-protection
  labels:
    app: db
  name: c
  namespace: stored-namespace
  resourceVersion: "470"
  uid: 13dbe689-a0d0-4622-a50f-dc0137b8e7b8
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
  volumeMode: Filesystem
status:
  phase: Pending
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    upkeep.dev/started: "2101-01-03T01:00:00Z"
  creationTimestamp: "2026-12-25T13:03:42Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t010000
  name: db-21010103t010000-a
  namespace: stored-namespace
  resourceVersion: "477"
  uid: 5a8a1f5a-b548-4b67-9274-d8412e0a0506
spec:
  source:
    persistentVolumeClaimName: a
  volumeSnapshotClassName: standard
status:
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    upkeep.dev/started: "2101-01-03T01:00:00Z"
  creationTimestamp: "2026-12-25T13:03:42Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t010000
  name: db-21010103t010000-b
  namespace: stored-namespace
  resourceVersion: "478"
  uid: 1be47f1a-ed73-48b3-ae2b-1246e7bb9092
spec:
  source:
    persistentVolumeClaimName: b
  volumeSnapshotClassName: standard
status:
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    upkeep.dev/started: "2101-01-03T01:00:00Z"
  creationTimestamp: "2026-12-25T13:03:42Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t010000
  name: db-21010103t010000-c
  namespace: stored-namespace
  resourceVersion: "479"
  uid: ef96a159-e8e0-4c32-b0f2-f1ff33891f4d
spec:
  source:
    persistentVolumeClaimName: c
  volumeSnapshotClassName: standard
status:
  readyToUse: true
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata:
  annotations:
    upkeep.dev/started: "2101-01-03T02:00:00Z"
  creationTimestamp: "2026-12-25T13:03:42Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t020000
  name: db-21010103t020000-c
  namespace: stored-namespace
  resourceVersion: "482"
  uid: fdafb88f-8524-42aa-95e3-615e5c64136a
spec:
  source:
    persistentVolumeClaimName: c
  volumeSnapshotClassName: standard
