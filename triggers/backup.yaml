# Pings that are addressed to nobody, such as the heartbeat.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-backup-pings}
spec:
  broker: upkeep
  filters:
  - exact: {type: dev.knative.sources.ping}
  - not:
      any: [{exact: {function: scale}}, {exact: {function: cleanup}}, {exact: {function: backup}}, {exact: {function: spread}}]
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-backup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Events addressed to backup: its alarm, and any source of its own.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-backup-own}
spec:
  broker: upkeep
  filters:
  - exact: {function: backup}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-backup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Changes to what gives the slots.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-backup-policies}
spec:
  broker: upkeep
  filters:
  - prefix: {type: dev.knative.apiserver.}
  - any:
    - exact: {kind: BackupSchedule}
    - exact: {kind: ClusterBackupSchedule}
    - exact: {kind: PingSource}
    - exact: {kind: Calendar}
    - exact: {kind: Override}
    - exact: {kind: ClusterOverride}
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-backup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
---
# Jobs that are backups, hooks or steps. A reference carries no labels, but each has its slot in its name.
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: upkeep-backup-jobs}
spec:
  broker: upkeep
  filters:
  - prefix: {type: dev.knative.apiserver.}
  - exact: {kind: Job}
  - cesql: "name LIKE '%-2_______t______%'"
  subscriber:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: upkeep-backup}
  delivery: {retry: 4, backoffPolicy: exponential, backoffDelay: PT0.5S, timeout: PT30S}
