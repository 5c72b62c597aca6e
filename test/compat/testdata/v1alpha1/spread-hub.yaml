# Written by the functions of commit 71fb2b1, and dumped at Mon 01:00 on the rig's clock. Do not edit.
# A spread Job has 2 of its 6 completions. Its one share is in spread-member.yaml.
---
apiVersion: upkeep.dev/v1alpha1
kind: MemberCluster
metadata:
  creationTimestamp: "2026-12-25T13:03:42Z"
  generation: 1
  name: east
  resourceVersion: "529"
  uid: e46c0f97-462b-48d9-ad8d-0cc9fa314998
spec:
  kubeconfigSecretRef:
    name: east
  namespaceSelector: {}
status:
  conditions:
  - lastTransitionTime: "2101-01-03T01:00:00Z"
    message: the member answers, and can be given work
    observedGeneration: 1
    reason: Reachable
    status: "True"
    type: Ready
  observedGeneration: 1
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    upkeep.dev/job-preferences: '{"clusters": {"*": {"weight": 1}}}'
  creationTimestamp: "2026-12-25T13:03:42Z"
  finalizers:
  - upkeep.dev/spread
  generation: 1
  labels:
    team: film
  name: render
  namespace: stored-namespace
  resourceVersion: "531"
  uid: 24e5df8f-f22a-413e-90eb-23eee0bb5f91
spec:
  backoffLimit: 0
  completionMode: NonIndexed
  completions: 6
  managedBy: upkeep.dev/spread
  manualSelector: false
  parallelism: 2
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: 24e5df8f-f22a-413e-90eb-23eee0bb5f91
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: 24e5df8f-f22a-413e-90eb-23eee0bb5f91
        batch.kubernetes.io/job-name: render
        controller-uid: 24e5df8f-f22a-413e-90eb-23eee0bb5f91
        job-name: render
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
  active: 2
  conditions:
  - lastProbeTime: "2101-01-03T01:00:00Z"
    lastTransitionTime: "2101-01-03T01:00:00Z"
    message: '{"parallelism":2,"shares":[{"member":"east","job":"render","parallelism":2,"completions":6,"uid":"bafedc5a-ef4c-4594-81ed-a26100aefcdb","active":2,"succeeded":2}]}'
    reason: Recorded
    status: "True"
    type: upkeep.dev/Plan
  - lastProbeTime: "2101-01-03T01:00:00Z"
    lastTransitionTime: "2101-01-03T01:00:00Z"
    message: 'east: 6 completions, 2 at once'
    reason: Placed
    status: "True"
    type: upkeep.dev/Spread
  ready: 0
  startTime: "2101-01-03T01:00:00Z"
  succeeded: 2
  terminating: 0
