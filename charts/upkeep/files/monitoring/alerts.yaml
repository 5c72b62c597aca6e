# Every alert rests on the policies' status, as kube-state-metrics reports it, and so works while Upkeep has no pod.
#
# Each drops the labels instance and pod, which are those of kube-state-metrics. Otherwise a restart of it, like a
# change of a condition's reason, would resolve the alert and begin its wait again.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: upkeep}
spec:
  groups:
  - name: upkeep
    rules:
    - alert: UpkeepPolicyNotReady
      expr: max without (instance, pod, reason) (upkeep_policy_condition{type="Ready"}) == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: >-
          {{ $labels.customresource_kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}
          is failing; its Ready condition says why
    - alert: UpkeepOverdue
      # A time that is not set is reported as 0.
      expr: time() - max without (instance, pod) (upkeep_policy_next_time > 0) > 120
      for: 3m
      labels: {severity: critical}
      annotations:
        summary: >-
          {{ $labels.customresource_kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}
          is past its next time, so Upkeep is not being woken
    - alert: UpkeepPolicyUnseen
      expr: max without (instance, pod) (upkeep_policy_generation > upkeep_policy_observed_generation)
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: >-
          {{ $labels.customresource_kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}
          was changed, and Upkeep has not looked at it
    - alert: UpkeepBackupFailed
      expr: max without (instance, pod, reason) (upkeep_policy_condition{type="BackedUp"}) == 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: >-
          the last backup of BackupSchedule {{ $labels.namespace }}/{{ $labels.name }}
          failed; its BackedUp condition says why
    - alert: UpkeepBackupLostClaim
      expr: max without (instance, pod) (upkeep_policy_dropped_claims) > 0
      for: 15m
      labels: {severity: critical}
      annotations:
        summary: >-
          BackupSchedule {{ $labels.namespace }}/{{ $labels.name }}
          no longer selects a PVC that had backups; its BackedUp condition names it
    - alert: UpkeepBackupStale
      expr: max without (instance, pod) (upkeep_policy_fresh_until > 0) < time()
      labels: {severity: critical}
      annotations:
        summary: BackupSchedule {{ $labels.namespace }}/{{ $labels.name }} has no success within its freshWithin
    - alert: UpkeepBackupUnrestorable
      expr: max without (instance, pod, reason) (upkeep_policy_condition{type="Verified", reason="Unrestorable"}) == 0
      labels: {severity: warning}
      annotations:
        summary: >-
          a backup of BackupSchedule {{ $labels.namespace }}/{{ $labels.name }}
          failed its drill; its Verified condition says why
    - alert: UpkeepBackupUnverified
      expr: max without (instance, pod) (upkeep_policy_verified_until > 0) < time()
      labels: {severity: critical}
      annotations:
        summary: BackupSchedule {{ $labels.namespace }}/{{ $labels.name }} has gone two drills without one that passed
