# What `upkeep recover` would print, for a cluster without Upkeep. Take the one for your kind of backup.

# From a VolumeSnapshot.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: restored
  namespace: db
  labels: {app: db}                         # the original's, so that claimSelector matches it
spec:
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly-20270104t020000}
  accessModes: [ReadWriteOnce]
  storageClassName: fast                    # the original's
  resources: {requests: {storage: 10Gi}}    # at least the snapshot's status.restoreSize
---
# From a Velero Backup. It is done at phase Completed.
apiVersion: velero.io/v1
kind: Restore
metadata: {name: restored, namespace: velero}
spec:
  backupName: shop-20270104t013000
  includedNamespaces: [shop]
  namespaceMapping: {shop: restored}    # without this, it writes into the original
  excludedResources: [scaleschedules.upkeep.dev, cleanuppolicies.upkeep.dev, backupschedules.upkeep.dev]
---
# From a CloudNativePG Backup. Copy the rest of the original's spec: it may need its serviceAccountTemplate or env to reach the bucket.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: restored, namespace: db}
spec:
  instances: 1
  imageName: ghcr.io/cloudnative-pg/postgresql:17    # the original's major version
  storage: {size: 20Gi}
  bootstrap:
    recovery:
      backup: {name: nightly-20270104t020000}
# For method: plugin, or when the Backup object is gone, name the object store in place of the backup:
#   bootstrap:
#     recovery:
#       source: main
#       recoveryTarget: {backupID: 20270104T020003}    # the Backup's status.backupId; without it, the latest
#   externalClusters:
#   - name: main
#     plugin: {name: barman-cloud.cloudnative-pg.io, parameters: {barmanObjectName: store, serverName: main}}
