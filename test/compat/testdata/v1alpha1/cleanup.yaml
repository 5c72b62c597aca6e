# Written by the functions of commit 71fb2b1, and dumped at Mon 10:30 on the rig's clock. Do not edit.
# The policy has deleted one Job and keeps two. Another waits until 11:00.
---
apiVersion: upkeep.dev/v1alpha1
kind: CleanupPolicy
metadata:
  creationTimestamp: "2026-12-25T13:03:41Z"
  generation: 1
  name: tidy
  namespace: stored-namespace
  resourceVersion: "427"
  uid: ef282153-b9eb-4225-9c35-9855532cc738
spec:
  failed:
    keepLast: 1
    ttl: 2h
  selector:
    matchLabels:
      team: data
  succeeded:
    ttl: 1h
status:
  conditions:
  - lastTransitionTime: "2101-01-03T10:30:00Z"
    message: the policy is in force
    observedGeneration: 1
    reason: Active
    status: "True"
    type: Ready
  deleted: 1
  kept: 2
  keptBy:
  - count: 1
    example: Job stored-namespace/last-failure is kept because it is among the last
      1 that failed
    reason: KeepLast
  - count: 1
    example: Job stored-namespace/marked is kept because it is marked upkeep.dev/keep
    reason: Marked
  lastAction:
    message: 'deleted 1 Job: Job stored-namespace/expired (it succeeded at 2101-01-03T01:00:00Z,
      with a TTL of 1h)'
    time: "2101-01-03T10:30:00Z"
  nextTime: "2101-01-03T11:00:00Z"
  observedGeneration: 1
  waiting: 1
---
apiVersion: batch/v1
kind: Job
metadata:
  creationTimestamp: "2026-12-25T13:03:41Z"
  generation: 1
  labels:
    team: data
  name: last-failure
  namespace: stored-namespace
  resourceVersion: "424"
  uid: aa9f6b38-bf12-4810-bfea-d7f63b080d28
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  managedBy: example.com/test
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: aa9f6b38-bf12-4810-bfea-d7f63b080d28
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: aa9f6b38-bf12-4810-bfea-d7f63b080d28
        batch.kubernetes.io/job-name: last-failure
        controller-uid: aa9f6b38-bf12-4810-bfea-d7f63b080d28
        job-name: last-failure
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
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T01:00:00Z"
    reason: DeadlineExceeded
    status: "True"
    type: FailureTarget
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T01:00:00Z"
    reason: DeadlineExceeded
    status: "True"
    type: Failed
  startTime: "2101-01-03T01:00:00Z"
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    upkeep.dev/keep: "true"
  creationTimestamp: "2026-12-25T13:03:41Z"
  generation: 1
  labels:
    team: data
  name: marked
  namespace: stored-namespace
  resourceVersion: "422"
  uid: 53bd1c6c-c33e-4edb-aae6-00b5f94566ab
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  managedBy: example.com/test
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: 53bd1c6c-c33e-4edb-aae6-00b5f94566ab
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: 53bd1c6c-c33e-4edb-aae6-00b5f94566ab
        batch.kubernetes.io/job-name: marked
        controller-uid: 53bd1c6c-c33e-4edb-aae6-00b5f94566ab
        job-name: marked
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
status:
  completionTime: "2101-01-03T01:00:00Z"
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T01:00:00Z"
    reason: CompletionsReached
    status: "True"
    type: SuccessCriteriaMet
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T01:00:00Z"
    reason: CompletionsReached
    status: "True"
    type: Complete
  startTime: "2101-01-03T01:00:00Z"
---
apiVersion: batch/v1
kind: Job
metadata:
  creationTimestamp: "2026-12-25T13:03:41Z"
  generation: 1
  labels:
    team: data
  name: waiting
  namespace: stored-namespace
  resourceVersion: "420"
  uid: bd6d9197-7c6a-45a3-b78d-2a9f0ef59d1e
spec:
  backoffLimit: 6
  completionMode: NonIndexed
  completions: 1
  managedBy: example.com/test
  manualSelector: false
  parallelism: 1
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: bd6d9197-7c6a-45a3-b78d-2a9f0ef59d1e
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: bd6d9197-7c6a-45a3-b78d-2a9f0ef59d1e
        batch.kubernetes.io/job-name: waiting
        controller-uid: bd6d9197-7c6a-45a3-b78d-2a9f0ef59d1e
        job-name: waiting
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
status:
  completionTime: "2101-01-03T10:00:00Z"
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T10:00:00Z"
    reason: CompletionsReached
    status: "True"
    type: SuccessCriteriaMet
  - lastProbeTime: null
    lastTransitionTime: "2101-01-03T10:00:00Z"
    reason: CompletionsReached
    status: "True"
    type: Complete
  startTime: "2101-01-03T10:00:00Z"
