# cleanBackupData makes pruning remove the data in the bucket too.
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: graph, namespace: db}
spec:
  schedule: "0 3 * * *"
  retention: {keepWithin: 14d}
  template:
    apiVersion: apps.nebula-graph.io/v1alpha1
    kind: NebulaBackup
    spec:
      image: reg.vesoft-inc.com/cloud-dev/br-ent # the backup tool; the operator has no default
      version: v3.7.0
      cleanBackupData: true
      config:
        clusterName: graph
        s3: {region: eu-central-1, bucket: backups, endpoint: "https://s3.example.com", secretName: s3}
