# Bounds for a KEDA ScaledObject by the time of day. Between them, KEDA follows the load as ever.
# Needs scale.kinds: [keda].
apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: orders, namespace: shop}
spec:
  targets:
  - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: orders}
  timeZone: Europe/Berlin
  rules:
  - {name: day, schedule: "0 7 * * *", minReplicas: 5, maxReplicas: 50}
  - {name: evening, schedule: "0 19 * * *", restore: true}
  - {name: night, schedule: "0 0 * * *", maxReplicas: 3}
  - {name: month-end, schedule: "0 6 L * *", holdFor: 1d, minReplicas: 20}
