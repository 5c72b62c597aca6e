# Written by the functions of commit 71fb2b1, and dumped at Mon 03:00 on the rig's clock. Do not edit.
# The backup of 03:00 is running, and retention keeps the two successes before it.
# The Jobs have managedBy, so that a test can end them at a time of its own clock.
---
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:41Z"
  generation: 1
  name: db
  namespace: stored-namespace
  resourceVersion: "462"
  uid: 66e864dc-9185-462c-b991-2e738d8058d0
spec:
  deletionPolicy: Delete
  freshWithin: 3h
  retention:
    keepLast: 2
  retries: 1
  schedule: 0 * * * *
  template:
    apiVersion: batch/v1
    kind: Job
    spec:
      managedBy: example.com/test
      template:
        spec:
          containers:
          - image: busybox
            name: main
          restartPolicy: Never
status:
  backups: 3
  conditions:
  - lastTransitionTime: "2101-01-03T01:10:00Z"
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
  freshUntil: "2101-01-03T05:10:00Z"
  kept:
  - name: db-21010103t030000
    reason: running
  - name: db-21010103t020000
    reason: the newest success
  - name: db-21010103t010000
    reason: among the last 2
  lastAction:
    message: created Job db-21010103t030000
    time: "2101-01-03T03:00:00Z"
  lastBackup: db-21010103t030000
  lastScheduleTime: "2101-01-03T03:00:00Z"
  lastSuccessfulTime: "2101-01-03T02:10:00Z"
  missedSlots: 9999
  nextTime: "2101-01-03T04:00:00Z"
  observedGeneration: 1
  run:
    phase: Running
    since: "2101-01-03T03:00:00Z"
    slot: "2101-01-03T03:00:00Z"
  warnings:
  - pruning deletes only the Job and its pods; what the Job stored needs a retention
    of its own
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    upkeep.dev/started: "2101-01-03T01:00:00Z"
  creationTimestamp: "2026-12-25T13:03:41Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t010000
  name: db-21010103t010000
  namespace: stored-namespace
  ownerReferences:
  - apiVersion: upkeep.dev/v1alpha1
    kind: BackupSchedule
    name: db
    uid: 66e864dc-9185-462c-b991-2e738d8058d0
  resourceVersion: "453"
  uid: e33a2a6e-7a73-47be-9133-b78d3a38a411
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  managedBy: example.com/test
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: e33a2a6e-7a73-47be-9133-b78d3a38a411
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: e33a2a6e-7a73-47be-9133-b78d3a38a411
        batch.kubernetes.io/job-name: db-21010103t010000
        controller-uid: e33a2a6e-7a73-47be-9133-b78d3a38a411
        job-name: db-21010103t010000
    spec:
      containers:
      - image: busybox
        imagePullPolicy: Always
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Never
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  completionTime: "2101-01-03T01:10:00Z"
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T01:10:00Z"
    reason: CompletionsReached
    status: "True"
    type: SuccessCriteriaMet
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T01:10:00Z"
    reason: CompletionsReached
    status: "True"
    type: Complete
  startTime: "2101-01-03T01:10:00Z"
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    upkeep.dev/started: "2101-01-03T02:00:00Z"
  creationTimestamp: "2026-12-25T13:03:41Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t020000
  name: db-21010103t020000
  namespace: stored-namespace
  ownerReferences:
  - apiVersion: upkeep.dev/v1alpha1
    kind: BackupSchedule
    name: db
    uid: 66e864dc-9185-462c-b991-2e738d8058d0
  resourceVersion: "458"
  uid: 4f577fae-98f1-4184-8c38-9fe2dd1dc5a2
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  managedBy: example.com/test
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: 4f577fae-98f1-4184-8c38-9fe2dd1dc5a2
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: 4f577fae-98f1-4184-8c38-9fe2dd1dc5a2
        batch.kubernetes.io/job-name: db-21010103t020000
        controller-uid: 4f577fae-98f1-4184-8c38-9fe2dd1dc5a2
        job-name: db-21010103t020000
    spec:
      containers:
      - image: busybox
        imagePullPolicy: Always
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Never
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  completionTime: "2101-01-03T02:10:00Z"
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T02:10:00Z"
    reason: CompletionsReached
    status: "True"
    type: SuccessCriteriaMet
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T02:10:00Z"
    reason: CompletionsReached
    status: "True"
    type: Complete
  startTime: "2101-01-03T02:10:00Z"
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    upkeep.dev/started: "2101-01-03T03:00:00Z"
  creationTimestamp: "2026-12-25T13:03:41Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t030000
  name: db-21010103t030000
  namespace: stored-namespace
  ownerReferences:
  - apiVersion: upkeep.dev/v1alpha1
    kind: BackupSchedule
    name: db
    uid: 66e864dc-9185-462c-b991-2e738d8058d0
  resourceVersion: "461"
  uid: 9e27359d-a22d-4e79-97fc-174b1273359a
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  managedBy: example.com/test
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: 9e27359d-a22d-4e79-97fc-174b1273359a
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: 9e27359d-a22d-4e79-97fc-174b1273359a
        batch.kubernetes.io/job-name: db-21010103t030000
        controller-uid: 9e27359d-a22d-4e79-97fc-174b1273359a
        job-name: db-21010103t030000
    spec:
      containers:
      - image: busybox
        imagePullPolicy: Always
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Never
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {}
