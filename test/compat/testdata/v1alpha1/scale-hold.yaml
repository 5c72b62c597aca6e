# Written by the functions of commit 71fb2b1, and dumped at Mon 20:00 on the rig's clock. Do not edit.
# A hold keeps a Deployment of 3 at 40 until Wed 06:00, and has outranked the night rule of another policy.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "380"
  uid: f68d18e0-c51b-449a-895b-9565877b26e9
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
  - lastTransitionTime: "2101-01-03T06:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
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
    outcome: Skipped
  specHash: f7801306e6e893a7
  specTime: "2026-12-25T13:03:39Z"
  targets: 1
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 1
  name: sale
  namespace: stored-namespace
  resourceVersion: "378"
  uid: 016929bc-e5bb-4bcd-99cf-282d122abdb0
spec:
  rules:
  - holdFor: 2d
    minReplicas: 40
    name: sale
    schedule: '@date 2101-01-03 06:00:00'
  targets:
  - apiVersion: apps/v1
    kind: Deployment
    name: web
status:
  conditions:
  - lastTransitionTime: "2101-01-03T06:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'rule "sale": Deployment stored-namespace/web 3 -> 40'
    time: "2101-01-03T06:00:00Z"
  nextTime: "2101-01-05T06:00:00Z"
  observedGeneration: 1
  rules:
  - lastSlot: "2101-01-03T06:00:00Z"
    name: sale
    outcome: Applied
  specHash: 6c99673f8af47ebc
  specTime: "2026-12-25T13:03:39Z"
  targets: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 2
  labels:
    upkeep.dev/hold: 546b17b1f771d101
    upkeep.dev/saved-replicas: "3"
    upkeep.dev/slot: 21010103t060000
  name: web
  namespace: stored-namespace
  resourceVersion: "377"
  uid: 0c510e10-c6e4-4417-af7f-0390759cd183
spec:
  progressDeadlineSeconds: 600
  replicas: 40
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
