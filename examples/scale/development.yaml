# Everything in the namespaces labelled env=dev sleeps at night, at weekends and on holidays.
# Databases wake first and go to sleep last. A kind that your cluster lacks is only a warning.
apiVersion: upkeep.dev/v1alpha1
kind: ClusterScaleSchedule
metadata: {name: development}
spec:
  namespaceSelector: {matchLabels: {env: dev}}
  overridable: true # a team may bring a ScaleSchedule of its own
  targets:
  - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, selector: {}, stage: 0}
  - {apiVersion: apps/v1, kind: StatefulSet, selector: {}, stage: 0}
  - {apiVersion: apps/v1, kind: DaemonSet, selector: {}, stage: 0}
  - apiVersion: apps/v1
    kind: Deployment
    selector: {}
    except: [{selector: {matchLabels: {tier: edge}}}]
    stage: 1
  - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, selector: {}, stage: 1}
  - {apiVersion: serving.knative.dev/v1, kind: Service, selector: {}, stage: 1}
  - {apiVersion: batch/v1, kind: CronJob, selector: {}, stage: 2}
  timeZone: America/New_York
  rules:
  - {name: morning, schedule: "0 7 * * MON-FRI", restore: true, excludeCalendars: [holidays]}
  - {name: night, schedule: "0 19 * * *", replicas: 0}
---
apiVersion: upkeep.dev/v1alpha1
kind: Calendar
metadata: {name: holidays}
spec:
  dates: ["12-24..12-26", "01-01", "07-04", "* * * NOV THU#4"]
---
# The rights to the kinds that are opt-in. With the chart, scale.kinds: [daemonsets, keda, cloudnative-pg, knative] does the same.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-development
  labels: {upkeep.dev/aggregate-to-scale: "true"}
rules:
- {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, patch]}
- {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [get, list, patch]}
- {apiGroups: [postgresql.cnpg.io], resources: [clusters], verbs: [get, list, patch]}
- {apiGroups: [serving.knative.dev], resources: [services], verbs: [get, list]}
- {apiGroups: [serving.knative.dev], resources: [revisions], verbs: [get, list, patch]}
