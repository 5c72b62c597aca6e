# Written by the functions of commit 2c3b458, and dumped at Tue 20:00 on the rig's clock. Do not edit.
# Three replicas have slept for one night of 12 hours, and have begun a second.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-31T08:59:58Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "375"
  uid: 0e5c2024-b754-45a9-91aa-10f5ff52c780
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
    name: web
status:
  conditions:
  - lastTransitionTime: "2101-01-03T09:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'rule "night": Deployment stored-namespace/web 3 -> 0'
    time: "2101-01-04T20:00:00Z"
  nextTime: "2101-01-05T08:00:00Z"
  observedGeneration: 1
  rules:
  - lastSlot: "2101-01-04T08:00:00Z"
    name: morning
    nextSlot: "2101-01-05T08:00:00Z"
    outcome: Applied
  - lastSlot: "2101-01-04T20:00:00Z"
    name: night
    nextSlot: "2101-01-05T20:00:00Z"
    outcome: Applied
  savings:
    current:
      cpu: 0
      memoryGiB: 0
      replicas: 3
      since: "2101-01-04T20:00:00Z"
    days:
    - cpuHours: 0
      date: "2101-01-03"
      memoryGiBHours: 0
      replicaHours: 12
    - cpuHours: 0
      date: "2101-01-04"
      memoryGiBHours: 0
      replicaHours: 24
  specHash: 693483b9cf6e98ec
  specTime: "2026-12-31T08:59:58Z"
  strictTargets: true
  targets: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-31T08:59:58Z"
  generation: 4
  labels:
    upkeep.dev/saved-replicas: "3"
    upkeep.dev/slot: 21010104t200000
  name: web
  namespace: stored-namespace
  resourceVersion: "374"
  uid: 404b0974-1cca-4f25-8544-d61e574a5f35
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
