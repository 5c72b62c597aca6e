# Written by the functions of commit 71fb2b1, and dumped at Mon 20:00 on the rig's clock. Do not edit.
# The policy keeps an HPA of 3 to 20, whose bounds the evening rule moved. The Deployment sleeps, and had 4 replicas.
---
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata:
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 1
  name: office
  namespace: stored-namespace
  resourceVersion: "362"
  uid: 7cd3e408-4219-42dc-a71a-91c06b1de5f7
spec:
  autoscaler:
    behavior:
      scaleDown:
        stabilizationWindowSeconds: 60
    maxReplicas: 20
    metrics:
    - resource:
        name: memory
        target:
          averageUtilization: 70
          type: Utilization
      type: Resource
    minReplicas: 3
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
status:
  conditions:
  - lastTransitionTime: "2101-01-03T09:00:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  lastAction:
    message: 'rule "night": Deployment stored-namespace/web 4 -> 0'
    time: "2101-01-03T20:00:00Z"
  nextTime: "2101-01-04T08:00:00Z"
  observedGeneration: 1
  rules:
  - lastSlot: "2101-01-03T08:00:00Z"
    name: morning
    nextSlot: "2101-01-04T08:00:00Z"
    outcome: Applied
  - lastSlot: "2101-01-03T18:00:00Z"
    name: evening
    nextSlot: "2101-01-04T18:00:00Z"
    outcome: Applied
  - lastSlot: "2101-01-03T20:00:00Z"
    name: night
    nextSlot: "2101-01-04T20:00:00Z"
    outcome: Applied
  specHash: c6aaa01cc8ae1567
  specTime: "2026-12-25T13:03:39Z"
  targets: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  creationTimestamp: "2026-12-25T13:03:39Z"
  generation: 2
  labels:
    upkeep.dev/saved-replicas: "4"
    upkeep.dev/slot: 21010103t200000
  name: web
  namespace: stored-namespace
  resourceVersion: "361"
  uid: a32c7e34-e4a3-46bf-9d30-a04928bbd244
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
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  creationTimestamp: "2026-12-25T13:03:39Z"
  labels:
    upkeep.dev/autoscaler: 12f1b8404cb670b4
    upkeep.dev/saved-max: "20"
    upkeep.dev/saved-min: "3"
    upkeep.dev/slot: 21010103t180000
  name: web
  namespace: stored-namespace
  ownerReferences:
  - apiVersion: upkeep.dev/v1alpha1
    controller: true
    kind: ScaleSchedule
    name: office
    uid: 7cd3e408-4219-42dc-a71a-91c06b1de5f7
  resourceVersion: "359"
  uid: 081cb977-e443-4660-9467-9161568f0f76
spec:
  behavior:
    scaleDown:
      policies:
      - periodSeconds: 15
        type: Percent
        value: 100
      selectPolicy: Max
      stabilizationWindowSeconds: 60
    scaleUp:
      policies:
      - periodSeconds: 15
        type: Pods
        value: 4
      - periodSeconds: 15
        type: Percent
        value: 100
      selectPolicy: Max
      stabilizationWindowSeconds: 0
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
    name: web
status:
  currentMetrics: null
  desiredReplicas: 0
