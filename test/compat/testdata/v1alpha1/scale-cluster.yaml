# Written by the functions of commit 71fb2b1, and dumped at Mon 19:00 on the rig's clock. Do not edit.
# A cluster-wide policy in Berlin's zone has put a Deployment of 3 to sleep.
---
apiVersion: upkeep.dev/v1alpha1
kind: ClusterScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:40Z"
  generation: 1
  name: development
  resourceVersion: "413"
  uid: fcfc4989-af6d-4399-816c-e1d49d223cc0
spec:
  namespaceSelector:
    matchLabels:
      compat: selected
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
    selector: {}
  timeZone: Europe/Berlin
status:
  conditions:
  - lastTransitionTime: "2101-01-03T19:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'rule "night": Deployment stored-namespace/web 3 -> 0'
    time: "2101-01-03T19:00:00Z"
  nextTime: "2101-01-04T07:00:00Z"
  observedGeneration: 1
  rules:
  - lastSlot: "2101-01-03T07:00:00Z"
    name: morning
    nextSlot: "2101-01-04T07:00:00Z"
    outcome: Skipped
  - lastSlot: "2101-01-03T19:00:00Z"
    name: night
    nextSlot: "2101-01-04T19:00:00Z"
    outcome: Applied
  specHash: bf1909e23d097f09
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
    upkeep.dev/slot: 21010103t190000
  name: web
  namespace: stored-namespace
  resourceVersion: "412"
  uid: bdcccda6-af9f-4914-8330-f32adc517de9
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
