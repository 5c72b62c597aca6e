# Written by the functions of commit 71fb2b1, and dumped at Mon 20:00 on the rig's clock. Do not edit.
# Each kind of workload is asleep. The evening rule had moved the bounds of api's HPA, which someone else made.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:38Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "345"
  uid: ef0803a0-09c7-4481-b211-0171d549a596
spec:
  excludeDates:
  - 12-25
  rules:
  - name: morning
    restore: true
    schedule: 0 8 * * MON-FRI
  - excludeDates:
    - 12-31
    maxReplicas: 5
    minReplicas: 2
    name: evening
    schedule: 0 18 * * *
  - name: night
    replicas: 0
    schedule: 0 20 * * *
  targets:
  - apiVersion: apps/v1
    kind: Deployment
    name: web
  - apiVersion: apps/v1
    kind: Deployment
    name: api
  - apiVersion: apps/v1
    kind: StatefulSet
    selector:
      matchLabels:
        tier: dev
  - apiVersion: batch/v1
    kind: CronJob
    selector: {}
  timeZone: UTC
status:
  conditions:
  - lastTransitionTime: "2101-01-03T18:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'rule "night": CronJob stored-namespace/report active -> suspended, Deployment
      stored-namespace/api 12 -> 0, Deployment stored-namespace/web 3 -> 0, StatefulSet
      stored-namespace/db 2 -> 0'
    time: "2101-01-03T20:00:00Z"
  nextTime: "2101-01-04T08:00:00Z"
  observedGeneration: 1
  rules:
  - lastSlot: "2101-01-03T08:00:00Z"
    name: morning
    nextSlot: "2101-01-04T08:00:00Z"
    outcome: Skipped
  - lastSlot: "2101-01-03T18:00:00Z"
    name: evening
    nextSlot: "2101-01-04T18:00:00Z"
    outcome: Applied
  - lastSlot: "2101-01-03T20:00:00Z"
    name: night
    nextSlot: "2101-01-04T20:00:00Z"
    outcome: Applied
  specHash: 7162be0a4226166c
  specTime: "2026-12-25T13:03:38Z"
  targets: 5
  warnings:
  - CronJob stored-namespace/paused will run a missed slot as soon as it is resumed;
    set its startingDeadlineSeconds to prevent that
  - CronJob stored-namespace/report will run a missed slot as soon as it is resumed;
    set its startingDeadlineSeconds to prevent that
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-25T13:03:38Z"
  generation: 2
  labels:
    upkeep.dev/saved-replicas: "12"
    upkeep.dev/slot: 21010103t200000
  name: api
  namespace: stored-namespace
  resourceVersion: "344"
  uid: db49c7c4-5da8-480d-8bdc-53c4ed296441
spec:
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: api
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: api
    spec:
      containers:
      - image: nginx
        imagePullPolicy: Always
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-25T13:03:38Z"
  generation: 2
  labels:
    upkeep.dev/saved-replicas: "3"
    upkeep.dev/slot: 21010103t200000
  name: web
  namespace: stored-namespace
  resourceVersion: "341"
  uid: eaf2e0e8-4952-4244-918b-6f0cc9b00da4
spec:
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: nginx
        imagePullPolicy: Always
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  creationTimestamp: "2026-12-25T13:03:38Z"
  generation: 2
  labels:
    tier: dev
    upkeep.dev/saved-replicas: "2"
    upkeep.dev/slot: 21010103t200000
  name: db
  namespace: stored-namespace
  resourceVersion: "340"
  uid: 2a082f2a-cc6e-43cc-9e23-17da62956a7e
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: db
  serviceName: ""
  template:
    metadata:
      labels:
        app: db
    spec:
      containers:
      - image: nginx
        imagePullPolicy: Always
        name: main
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
  updateStrategy:
    rollingUpdate:
      partition: 0
    type: RollingUpdate
status:
  availableReplicas: 0
  replicas: 0
---
apiVersion: batch/v1
kind: CronJob
metadata:
  creationTimestamp: "2026-12-25T13:03:38Z"
  generation: 1
  labels:
    upkeep.dev/slot: 21010103t200000
  name: paused
  namespace: stored-namespace
  resourceVersion: "343"
  uid: a68e556a-39bb-460c-92a4-ac5f41966fe3
spec:
  concurrencyPolicy: Allow
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata: {}
    spec:
      template:
        metadata: {}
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
  schedule: '@daily'
  successfulJobsHistoryLimit: 3
  suspend: true
status: {}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  creationTimestamp: "2026-12-25T13:03:38Z"
  generation: 2
  labels:
    upkeep.dev/saved-suspend: "false"
    upkeep.dev/slot: 21010103t200000
  name: report
  namespace: stored-namespace
  resourceVersion: "342"
  uid: 86efe53a-0016-47d4-9919-b02974c7274c
spec:
  concurrencyPolicy: Allow
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata: {}
    spec:
      template:
        metadata: {}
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
  schedule: '@daily'
  successfulJobsHistoryLimit: 3
  suspend: true
status: {}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  creationTimestamp: "2026-12-25T13:03:38Z"
  labels:
    upkeep.dev/saved-max: "50"
    upkeep.dev/saved-min: "10"
    upkeep.dev/slot: 21010103t180000
  name: theirs
  namespace: stored-namespace
  resourceVersion: "336"
  uid: 2ac3edb7-7b0c-445a-9a02-6aca530cf27b
spec:
  maxReplicas: 5
  metrics:
  - resource:
      name: memory
      target:
        averageUtilization: 70
        type: Utilization
    type: Resource
  minReplicas: 2
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: api
status:
  currentMetrics: null
  desiredReplicas: 0
