apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- upkeep.dev_backupschedules.yaml
- upkeep.dev_calendars.yaml
- upkeep.dev_cleanuppolicies.yaml
- upkeep.dev_clusterbackupschedules.yaml
- upkeep.dev_clustercleanuppolicies.yaml
- upkeep.dev_clusteroverrides.yaml
- upkeep.dev_clusterscaleschedules.yaml
- upkeep.dev_overrides.yaml
- upkeep.dev_scaleschedules.yaml
- upkeep.dev_memberclusters.yaml
