# A nightly snapshot of every PVC in every production namespace. `upkeep backups -A --coverage` shows what is left.
apiVersion: upkeep.dev/v1alpha1
kind: ClusterBackupSchedule
metadata: {name: production}
spec:
  namespaceSelector: {matchLabels: {env: prod}}
  schedule: "0 2 * * *"
  claimSelector: {}
  template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {}}
  freshWithin: 26h
  retention: {keepDaily: 7}
