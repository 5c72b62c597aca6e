# Written by the functions of commit 2c3b458, and dumped at Mon 20:00 on the rig's clock. Do not edit.
# The app has gone to 0 and still has its pods. The database, a stage below, waits for them.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-31T08:59:57Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "360"
  uid: 7d3fa43c-be02-4327-9349-b91472b7d317
spec:
  rules:
  - name: morning
    restore: true
    schedule: 0 8 * * *
  - name: night
    replicas: 0
    schedule: 0 20 * * *
  targets:
  - apiVersion: apps/v1
    kind: Deployment
    name: db
  - apiVersion: apps/v1
    kind: Deployment
    name: app
    stage: 1
status:
  conditions:
  - lastTransitionTime: "2101-01-03T09:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'rule "night": Deployment stored-namespace/app 2 -> 0'
    time: "2101-01-03T20:00:00Z"
  nextTime: "2101-01-04T08:00:00Z"
  observedGeneration: 1
  rules:
  - lastSlot: "2101-01-03T08:00:00Z"
    name: morning
    nextSlot: "2101-01-04T08:00:00Z"
    outcome: Applied
  - lastSlot: "2101-01-03T20:00:00Z"
    name: night
    nextSlot: "2101-01-04T20:00:00Z"
    outcome: Pending
  savings:
    current:
      cpu: 0
      memoryGiB: 0
      replicas: 2
      since: "2101-01-03T20:00:00Z"
  specHash: 5d2277686e716ba7
  specTime: "2026-12-31T08:59:57Z"
  strictTargets: true
  targets: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-31T08:59:57Z"
  generation: 2
  labels:
    upkeep.dev/saved-replicas: "2"
    upkeep.dev/slot: 21010103t200000
    upkeep.dev/stage: "1"
    upkeep.dev/stage-started: 21010103t200000
  name: app
  namespace: stored-namespace
  resourceVersion: "359"
  uid: 8f7e2b72-207e-4fc0-aed4-814a497caaf4
spec:
  progressDeadlineSeconds: 600
  replicas: 0
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: app
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: app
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
status:
  availableReplicas: 2
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-31T08:59:57Z"
  generation: 1
  labels:
    upkeep.dev/slot: 21010103t080000
  name: db
  namespace: stored-namespace
  resourceVersion: "356"
  uid: 79e8720b-ec0c-419c-8dd0-245faf04e4f1
spec:
  progressDeadlineSeconds: 600
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: db
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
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
status:
  availableReplicas: 2
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
