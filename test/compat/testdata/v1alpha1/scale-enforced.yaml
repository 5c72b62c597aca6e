# Written by the functions of commit 71fb2b1, and dumped at Mon 20:00 on the rig's clock. Do not edit.
# A Deployment of 3 sleeps under a policy with enforce.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "370"
  uid: 8b00171d-7ca5-4445-b7ea-5bfa87366a4e
spec:
  enforce: true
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
    message: 'rule "night": Deployment stored-namespace/web 3 -> 0'
    time: "2101-01-03T20:00:00Z"
  nextTime: "2101-01-04T08:00:00Z"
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
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 2
  labels:
    upkeep.dev/enforced-replicas: "0"
    upkeep.dev/saved-replicas: "3"
    upkeep.dev/slot: 21010103t200000
  name: web
  namespace: stored-namespace
  resourceVersion: "369"
  uid: 5c827624-da31-403f-b5ec-3efb6d93650d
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
