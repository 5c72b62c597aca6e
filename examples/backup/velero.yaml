# The schedule must be in Velero's own namespace. Leave out ttl: retention decides.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: shop, namespace: velero}
spec:
  schedule: "30 1 * * *"
  freshWithin: 26h
  retention: {keepDaily: 7, keepWeekly: 4, keepMonthly: 12}
  template:
    apiVersion: velero.io/v1
    kind: Backup
    metadata:
      labels: {velero.io/schedule-name: shop} # for `velero restore create --from-schedule shop`
    spec: {includedNamespaces: [shop]}
  # Each Sunday, a drill restores its configuration into a new namespace. It leaves out workloads, which would reach for the real services.
  drill:
    schedule: "0 6 * * SUN"
    steps:
    - name: restore
      template:
        apiVersion: velero.io/v1
        kind: Restore
        spec:
          backupName: $(UPKEEP_BACKUP)
          includedNamespaces: [shop]
          namespaceMapping: {shop: $(UPKEEP_DRILL)-shop}
          includedResources: [configmaps, secrets]
          includeClusterResources: false
---
# Deleting a Restore leaves what it made. This removes that, well after the drill's timeout.
# It needs the chart's cleanup.kinds={namespaces}.
apiVersion: upkeep.dev/v1alpha1
kind: ClusterCleanupPolicy
metadata: {name: drill-namespaces}
spec:
  namespaceSelector: {}
  namePattern: drill-*-2???????t??????-*
  managedJobs: Delete # the copy has the original's marks from Helm, Argo CD or Flux
  resources:
  - {apiVersion: v1, kind: Namespace, maxAge: 3h}
