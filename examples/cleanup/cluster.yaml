# A floor for the whole cluster, which any namespace's own policy outranks.
# Check its list in `upkeep plan`, and then remove dryRun.
apiVersion: upkeep.dev/v1alpha1
kind: ClusterCleanupPolicy
metadata: {name: floor}
spec:
  namespaceSelector: {}
  succeeded: {ttl: 7d}
  failed: {ttl: 30d}
  dryRun: true
