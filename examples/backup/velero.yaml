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
