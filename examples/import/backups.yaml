apiVersion: velero.io/v1
kind: Schedule
metadata: {name: shop, namespace: velero}
spec:
  schedule: "CRON_TZ=Europe/Berlin 0 2 * * *"
  template: {includedNamespaces: [shop], ttl: 240h}
---
apiVersion: apps.nebula-graph.io/v1alpha1
kind: NebulaCronBackup
metadata: {name: graph, namespace: db}
spec:
  schedule: "0 */6 * * *"
  maxReservedTime: 72h
  backupTemplate:
    image: reg.vesoft-inc.com/cloud-dev/br-ent
    version: v3.7.0
    config: {clusterName: graph}
