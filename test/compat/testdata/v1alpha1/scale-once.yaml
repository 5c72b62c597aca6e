# Written by the functions of commit 71fb2b1, and dumped at Mon 12:00 on the rig's clock. Do not edit.
# A rule with once took a Deployment from 3 to 5, and is spent.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:40Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "398"
  uid: 46e4f92b-1647-4e2b-b1ac-413a3894a7d7
spec:
  rules:
  - name: morning
    restore: true
    schedule: 0 8 * * MON-FRI
  - name: trial
    once: true
    replicas: 5
    schedule: 0 12 * * *
  targets:
  - apiVersion: apps/v1
    kind: Deployment
    name: web
status:
  conditions:
  - lastTransitionTime: "2101-01-03T12:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'rule "trial": Deployment stored-namespace/web 3 -> 5'
    time: "2101-01-03T12:00:00Z"
  nextTime: "2101-01-04T08:00:00Z"
  observedGeneration: 1
  rules:
  - lastSlot: "2101-01-03T08:00:00Z"
    name: morning
    nextSlot: "2101-01-04T08:00:00Z"
    outcome: Skipped
  - lastSlot: "2101-01-03T12:00:00Z"
    name: trial
    outcome: Applied
    spent: af09d46b34e2988e
  specHash: 18c0e3c3dbc29f6f
  specTime: "2026-12-25T13:03:40Z"
  targets: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-25T13:03:40Z"
  generation: 2
  labels:
    upkeep.dev/saved-replicas: "3"
    upkeep.dev/slot: 21010103t120000
  name: web
  namespace: stored-namespace
  resourceVersion: "397"
  uid: 6eeabdaa-542a-4bce-8be2-cfc2a385ef84
spec:
  progressDeadlineSeconds: 600
  replicas: 5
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
