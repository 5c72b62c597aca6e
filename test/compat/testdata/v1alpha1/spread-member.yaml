# Written by the functions of commit 71fb2b1, and dumped at Mon 01:00 on the rig's clock. Do not edit.
# The share of the Job in spread-hub.yaml. Its pods are left out; the Job controller makes new ones.
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    upkeep.dev/member: east
    upkeep.dev/parent: render
    upkeep.dev/share: stored-namespace/render
  creationTimestamp: "2026-12-25T13:03:42Z"
  finalizers:
  - upkeep.dev/spread
  generation: 1
  labels:
    team: film
    upkeep.dev/cluster: df53ca95-077b-484a-8ebc-be9059c89bd4
    upkeep.dev/spread: 24e5df8f-f22a-413e-90eb-23eee0bb5f91
  name: render
  namespace: stored-namespace
  resourceVersion: "225"
  uid: bafedc5a-ef4c-4594-81ed-a26100aefcdb
spec:
  backoffLimit: 0
  completionMode: NonIndexed
  completions: 6
  manualSelector: false
  parallelism: 2
  podReplacementPolicy: TerminatingOrFailed
  selector:
    matchLabels:
      batch.kubernetes.io/controller-uid: bafedc5a-ef4c-4594-81ed-a26100aefcdb
  suspend: false
  template:
    metadata:
      labels:
        batch.kubernetes.io/controller-uid: bafedc5a-ef4c-4594-81ed-a26100aefcdb
        batch.kubernetes.io/job-name: render
        controller-uid: bafedc5a-ef4c-4594-81ed-a26100aefcdb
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
  ready: 0
  startTime: "2026-12-25T13:03:42Z"
  succeeded: 2
  terminating: 0
  uncountedTerminatedPods: {}
