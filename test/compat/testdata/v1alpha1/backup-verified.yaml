# Written by the functions of commit 2c3b458, and dumped at Mon 02:10 on the rig's clock. Do not edit.
# The older of two backups has passed a drill, and so stays against keepLast: 1.
---
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata:
  creationTimestamp: "2026-12-31T08:59:59Z"
  generation: 1
  name: db
  namespace: stored-namespace
  resourceVersion: "408"
  uid: b62be70f-e06f-4b37-9007-b4bebb74c104
spec:
  drill:
    schedule: 30 1 * * MON
    steps:
    - name: check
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
  retention:
    keepLast: 1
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
  backups: 2
  conditions:
  - lastTransitionTime: "2101-01-03T01:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  - lastTransitionTime: "2101-01-03T01:40:00Z"
    message: backup db-21010103t010000 was restored and checked in 10m
    reason: Verified
    status: "True"
    type: Verified
  - lastTransitionTime: "2101-01-03T01:30:00Z"
    message: the last backup succeeded
    reason: Succeeded
    status: "True"
    type: BackedUp
  drill:
    lastSlot: "2101-01-03T01:30:00Z"
    run:
      backup: db-21010103t010000
      message: backup db-21010103t010000 was restored and checked in 10m
      name: drill-db-21010103t013000-bb264b
      phase: Ended
      result: Verified
      slot: "2101-01-03T01:30:00Z"
      started: "2101-01-03T01:30:00Z"
    specHash: 6a2f2e050975f253
    specTime: "2026-12-31T08:59:59Z"
  kept:
  - name: db-21010103t020000
    reason: the newest success
  - name: db-21010103t010000
    reason: the newest verified
  lastAction:
    message: created Job db-21010103t020000
    time: "2101-01-03T02:00:00Z"
  lastBackup: db-21010103t020000
  lastScheduleTime: "2101-01-03T02:00:00Z"
  lastSuccessfulTime: "2101-01-03T02:10:00Z"
  lastVerified:
    backup: db-21010103t010000
    duration: 10m
    time: "2101-01-03T01:40:00Z"
  missedSlots: 9999
  nextSlot: "2101-01-03T03:00:00Z"
  nextTime: "2101-01-03T03:00:00Z"
  observedGeneration: 1
  run:
    phase: Succeeded
    since: "2101-01-03T02:10:00Z"
    slot: "2101-01-03T02:00:00Z"
  specHash: 2bc99af332120da6
  specTime: "2026-12-31T08:59:59Z"
  verifiedUntil: "2101-01-17T02:30:00Z"
  warnings:
  - no step of the drill has $(UPKEEP_BACKUP) or $(UPKEEP_BACKUP_ID), so it may not
    check the backup at all
  - pruning deletes only the Job and its pods; what the Job stored needs a retention
    of its own
  - the verified backup is never pruned, but whatever expires what the Jobs store
    must spare it too
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    upkeep.dev/started: "2101-01-03T01:00:00Z"
  creationTimestamp: "2026-12-31T08:59:59Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t010000
    upkeep.dev/verified: "true"
  name: db-21010103t010000
  namespace: stored-namespace
  resourceVersion: "400"
  uid: 0e09e81e-4a7c-44ea-ade3-dc81efad916d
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
      batch.kubernetes.io/controller-uid: 0e09e81e-4a7c-44ea-ade3-dc81efad916d
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: 0e09e81e-4a7c-44ea-ade3-dc81efad916d
        batch.kubernetes.io/job-name: db-21010103t010000
        controller-uid: 0e09e81e-4a7c-44ea-ade3-dc81efad916d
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
  creationTimestamp: "2026-12-31T08:59:59Z"
  generation: 1
  labels:
    upkeep.dev/schedule: db
    upkeep.dev/slot: 21010103t020000
  name: db-21010103t020000
  namespace: stored-namespace
  resourceVersion: "407"
  uid: 1ab414a6-959e-437a-90d5-d8b0c182a1cb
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
      batch.kubernetes.io/controller-uid: 1ab414a6-959e-437a-90d5-d8b0c182a1cb
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: 1ab414a6-959e-437a-90d5-d8b0c182a1cb
        batch.kubernetes.io/job-name: db-21010103t020000
        controller-uid: 1ab414a6-959e-437a-90d5-d8b0c182a1cb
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
