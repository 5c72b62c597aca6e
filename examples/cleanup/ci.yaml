# Successes go after an hour. Failures stay for a week, and the last three for longer.
apiVersion: upkeep.dev/v1alpha1
kind: CleanupPolicy
metadata: {name: default, namespace: ci}
spec:
  succeeded: {ttl: 1h}
  failed: {ttl: 7d, keepLast: 3}
