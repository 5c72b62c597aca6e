# Written by the functions of commit 71fb2b1, and dumped at Mon 21:00 on the rig's clock. Do not edit.
# A Deployment of 3 went to sleep at 20:00, and was woken until 23:00.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "391"
  uid: a6d5a4ce-4e8c-4063-bc26-4d87c6f158ad
spec:
  rules:
  - name: morning
    restore: true
    schedule: 0 8 * * MON-FRI
  - name: night
    replicas: 0
    schedule: 0 20 * * *
  targets:
  - apiVersion: apps/v1
    kind: Deployment
    name: web
status:
  conditions:
  - lastTransitionTime: "2101-01-03T20:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'rule "awake-until": Deployment stored-namespace/web 0 -> 3'
    time: "2101-01-03T21:00:00Z"
  nextTime: "2101-01-03T23:00:00Z"
  observedGeneration: 1
  rules:
  - lastSlot: "2101-01-03T08:00:00Z"
    name: morning
    nextSlot: "2101-01-04T08:00:00Z"
    outcome: Skipped
  - lastSlot: "2101-01-03T20:00:00Z"
    name: night
    nextSlot: "2101-01-04T20:00:00Z"
    outcome: Applied
  specHash: f7801306e6e893a7
  specTime: "2026-12-25T13:03:39Z"
  targets: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    upkeep.dev/awake-until: "2101-01-03T23:00:00Z"
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 4
  labels:
    upkeep.dev/hold: awake
    upkeep.dev/saved-replicas: "3"
    upkeep.dev/slot: 21010103t200000
  name: web
  namespace: stored-namespace
  resourceVersion: "390"
  uid: da25ada7-367c-4eb5-85ce-f8c2efa331db
spec:
  progressDeadlineSeconds: 600
  replicas: 3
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
