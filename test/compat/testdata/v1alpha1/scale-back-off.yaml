# Written by the functions of commit 71fb2b1, and dumped at Mon 20:00 on the rig's clock. Do not edit.
# The server refused the night rule's resize, so the policy backs off for 15 s.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:40Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "406"
  uid: d7d2a2a6-4e52-42b8-b8a4-ef7e85a7d74f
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
    message: 'Deployment stored-namespace/web: refused by the test: Forbidden; for
      a kind of your own, see "Custom resources" in docs/scale.md'
    observedGeneration: 1
    reason: Forbidden
    status: "False"
    type: Ready
  failed: 1
  failures:
  - message: 'refused by the test: Forbidden; for a kind of your own, see "Custom
      resources" in docs/scale.md'
    reason: Forbidden
    target: Deployment stored-namespace/web
  nextTime: "2101-01-03T20:00:15Z"
  observedGeneration: 1
  retry:
    attempts: 1
    lastTime: "2101-01-03T20:00:00Z"
    time: "2101-01-03T20:00:15Z"
  rules:
  - lastSlot: "2101-01-03T08:00:00Z"
    name: morning
    nextSlot: "2101-01-04T08:00:00Z"
    outcome: Applied
  - lastSlot: "2101-01-03T20:00:00Z"
    name: night
    nextSlot: "2101-01-04T20:00:00Z"
    outcome: Failed
  specHash: f7801306e6e893a7
  specTime: "2026-12-25T13:03:40Z"
  targets: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-25T13:03:40Z"
  generation: 1
  labels:
    upkeep.dev/slot: 21010103t080000
  name: web
  namespace: stored-namespace
  resourceVersion: "404"
  uid: 7c8a076e-3dd7-4992-a7a4-3d81dca80650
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
