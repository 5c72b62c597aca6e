# Written by the functions of commit 71fb2b1, and dumped at Mon 02:00 on the rig's clock. Do not edit.
# All three claims have a snapshot of 01:00. The run of 02:00 is Claimed, and one of its snapshots exists.
# The server refused the others, so the schedule backs off for 15 s.
---
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:42Z"
  generation: 1
  name: db
  namespace: stored-namespace
  resourceVersion: "510"
  uid: ccd754cd-870f-4f19-9de8-af4aef1352c6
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
  backups: 4
  conditions:
  - lastTransitionTime: "2101-01-03T01:05:00Z"
    message: a backup has succeeded within 3h
    observedGeneration: 1
    reason: Fresh
    status: "True"
    type: Fresh
  - lastTransitionTime: "2101-01-03T02:00:00Z"
    message: 'creating VolumeSnapshot stored-namespace/db-21010103t020000-b: refused
      by the test: Forbidden'
    observedGeneration: 1
    reason: CreateFailed
    status: "False"
    type: Ready
  freshUntil: "2101-01-03T04:00:00Z"
  kept:
  - name: db-21010103t020000-a
    reason: running
  - name: db-21010103t010000-a
    reason: the newest success
  - name: db-21010103t010000-b
    reason: the newest success
  - name: db-21010103t010000-c
    reason: the newest success
  lastAction:
    message: created VolumeSnapshot db-21010103t020000-a
    time: "2101-01-03T02:00:00Z"
  lastBackup: db-21010103t020000-a
  lastScheduleTime: "2101-01-03T02:00:00Z"
  lastSuccessfulTime: "2101-01-03T01:00:00Z"
  missedSlots: 9999
  nextTime: "2101-01-03T02:00:15Z"
  observedGeneration: 1
  retry:
    attempts: 1
    lastTime: "2101-01-03T02:00:00Z"
    time: "2101-01-03T02:00:15Z"
  run:
    pending:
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
  resourceVersion: "495"
  uid: 4a36644a-ea5e-4066-9318-10ce1c632140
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
  resourceVersion: "496"
  uid: 91ee4e5c-4cc5-4d59-95f4-283ad7616583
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
  resourceVersion: "497"
  uid: f00a995c-04b0-466a-8065-c8c9b20d2877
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
  resourceVersion: "504"
  uid: acb71c8d-072d-44cf-899e-d481007879c0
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
  resourceVersion: "505"
  uid: 7d6865bd-79d7-4526-ac79-d384e131d058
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
  resourceVersion: "506"
  uid: 2b5dd2e1-30c6-443c-b7cf-e8b3ae90acde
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
  name: db-21010103t020000-a
  namespace: stored-namespace
  resourceVersion: "509"
  uid: 943d9d4c-31d4-4ece-b367-2dbb8b731748
spec:
  source:
    persistentVolumeClaimName: a
  volumeSnapshotClassName: standard
