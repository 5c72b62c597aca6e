# Back up when this Job completes.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: after-import, namespace: shop}
spec:
  afterJob: {name: import, outcome: Succeeded}
  template:
    apiVersion: batch/v1
    kind: Job
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: dump, image: busybox, command: ["true"]}]
---
# On Knative, backup sleeps through Jobs that are not its own. This Trigger wakes
# it for that one; without it, the next heartbeat does. `upkeep run` needs none.
# Both Knative installs have a plain Service of that name, in Upkeep's namespace.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: backup-after-import, namespace: upkeep-system}
spec:
  broker: upkeep
  filters:
  - exact: {type: dev.knative.apiserver.ref.update}
  - exact: {kind: Job}
  - exact: {namespace: shop}
  - exact: {name: import}
  subscriber:
    ref: {apiVersion: v1, kind: Service, name: upkeep-backup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
