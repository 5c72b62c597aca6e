# The tests of `promtool test rules`. Each alert needs a check in which it fires, and one in which it does not.
# The clock starts at Unix time 0. "1x3" stands for "1 1 1 1", and "_x3" for three gaps.
# Values need their quotes, or YAML would read 0x20 as the number 32.

- name: a failing policy fires after 15 minutes, although its reason and the pod of kube-state-metrics change
  interval: 1m
  input_series:
  - series: upkeep_policy_condition{customresource_kind="ScaleSchedule", namespace="shop", name="night", type="Ready", reason="A", pod="a", instance="a"}
    values: "0x7 stale"
  - series: upkeep_policy_condition{customresource_kind="ScaleSchedule", namespace="shop", name="night", type="Ready", reason="B", pod="b", instance="b"}
    values: "_x8 0x12"
  - series: upkeep_policy_condition{customresource_kind="MemberCluster", name="eu", type="Ready", reason="A"}
    values: "0x20"
  alert_rule_test:
  - {alertname: UpkeepPolicyNotReady, eval_time: 14m, exp_alerts: []}
  - alertname: UpkeepPolicyNotReady
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, customresource_kind: ScaleSchedule, namespace: shop, name: night, type: Ready}
      exp_annotations: {summary: ScaleSchedule shop/night is failing; its Ready condition says why}
    - exp_labels: {severity: warning, customresource_kind: MemberCluster, name: eu, type: Ready}
      exp_annotations: {summary: MemberCluster eu is failing; its Ready condition says why}
  - {alertname: UpkeepBackupFailed, eval_time: 15m, exp_alerts: []}

- name: a policy that recovers within 15 minutes does not fire
  interval: 1m
  input_series:
  - {series: 'upkeep_policy_condition{name="night", type="Ready", reason="A"}', values: "0x10 stale"}
  - {series: 'upkeep_policy_condition{name="night", type="Ready", reason="Active"}', values: "_x11 1x20"}
  alert_rule_test:
  - {alertname: UpkeepPolicyNotReady, eval_time: 16m, exp_alerts: []}
  - {alertname: UpkeepPolicyNotReady, eval_time: 30m, exp_alerts: []}

- name: a next time that stands still fires once it is over five minutes past
  interval: 1m
  input_series:
  - series: upkeep_policy_next_time{customresource_kind="ScaleSchedule", namespace="shop", name="night"}
    values: "600x20"
  alert_rule_test:
  - {alertname: UpkeepOverdue, eval_time: 15m, exp_alerts: []}
  - alertname: UpkeepOverdue
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: critical, customresource_kind: ScaleSchedule, namespace: shop, name: night}
      exp_annotations: {summary: 'ScaleSchedule shop/night is past its next time, so Upkeep is not being woken'}

- name: a next time that moves on, or is not set, does not fire
  interval: 1m
  input_series:
  - {series: 'upkeep_policy_next_time{name="every-minute"}', values: "60+60x20"}
  - {series: 'upkeep_policy_next_time{name="nothing-due"}', values: "0x20"}
  alert_rule_test:
  - {alertname: UpkeepOverdue, eval_time: 20m, exp_alerts: []}

- name: a new policy that stays unseen fires after 15 minutes, and an edit that is seen does not
  interval: 1m
  input_series:
  - {series: 'upkeep_policy_generation{customresource_kind="ClusterCleanupPolicy", name="new"}', values: "1x20"}
  - {series: 'upkeep_policy_observed_generation{customresource_kind="ClusterCleanupPolicy", name="new"}', values: "0x20"}
  - {series: 'upkeep_policy_generation{name="seen"}', values: "2x20"}
  - {series: 'upkeep_policy_observed_generation{name="seen"}', values: "1x10 2x10"}
  alert_rule_test:
  - {alertname: UpkeepPolicyUnseen, eval_time: 14m, exp_alerts: []}
  - alertname: UpkeepPolicyUnseen
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, customresource_kind: ClusterCleanupPolicy, name: new}
      exp_annotations: {summary: 'ClusterCleanupPolicy new was changed, and Upkeep has not looked at it'}

- name: a failed backup fires after 5 minutes, until the next success
  interval: 1m
  input_series:
  - series: upkeep_policy_condition{namespace="shop", name="db", type="BackedUp", reason="BackupFailed"}
    values: "0x20 stale"
  - series: upkeep_policy_condition{namespace="shop", name="db", type="BackedUp", reason="Succeeded"}
    values: "_x21 1x5"
  alert_rule_test:
  - {alertname: UpkeepBackupFailed, eval_time: 4m, exp_alerts: []}
  - alertname: UpkeepBackupFailed
    eval_time: 5m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, name: db, type: BackedUp}
      exp_annotations: {summary: the last backup of BackupSchedule shop/db failed; its BackedUp condition says why}
  - {alertname: UpkeepPolicyNotReady, eval_time: 20m, exp_alerts: []}
  - {alertname: UpkeepBackupFailed, eval_time: 21m, exp_alerts: []}

- name: a backup fires as soon as freshUntil has passed, until the next success, and never without freshWithin
  interval: 1m
  input_series:
  - {series: 'upkeep_policy_fresh_until{namespace="shop", name="db"}', values: "600x14 3600x5"}
  - {series: 'upkeep_policy_fresh_until{namespace="shop", name="no-fresh-within"}', values: "0x20"}
  alert_rule_test:
  - {alertname: UpkeepBackupStale, eval_time: 10m, exp_alerts: []}
  - alertname: UpkeepBackupStale
    eval_time: 11m
    exp_alerts:
    - exp_labels: {severity: critical, namespace: shop, name: db}
      exp_annotations: {summary: BackupSchedule shop/db has no success within its freshWithin}
  - {alertname: UpkeepBackupStale, eval_time: 15m, exp_alerts: []}

- name: a failed drill fires at once, and a schedule that waits for its first does not
  interval: 1m
  input_series:
  - {series: 'upkeep_policy_condition{namespace="shop", name="db", type="Verified", reason="Unrestorable"}', values: "_x5 0x5"}
  - {series: 'upkeep_policy_condition{namespace="shop", name="new", type="Verified", reason="NoDrillYet"}', values: "0x10"}
  alert_rule_test:
  - {alertname: UpkeepBackupUnrestorable, eval_time: 4m, exp_alerts: []}
  - alertname: UpkeepBackupUnrestorable
    eval_time: 6m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, name: db, type: Verified}
      exp_annotations: {summary: a backup of BackupSchedule shop/db failed its drill; its Verified condition says why}

- name: backups fire as soon as verifiedUntil has passed, until a drill passes, and never without a drill
  interval: 1m
  input_series:
  - {series: 'upkeep_policy_verified_until{namespace="shop", name="db"}', values: "600x14 3600x5"}
  - {series: 'upkeep_policy_verified_until{namespace="shop", name="no-drill"}', values: "0x20"}
  alert_rule_test:
  - {alertname: UpkeepBackupUnverified, eval_time: 10m, exp_alerts: []}
  - alertname: UpkeepBackupUnverified
    eval_time: 11m
    exp_alerts:
    - exp_labels: {severity: critical, namespace: shop, name: db}
      exp_annotations: {summary: BackupSchedule shop/db has gone two drills without one that passed}
  - {alertname: UpkeepBackupUnverified, eval_time: 15m, exp_alerts: []}

- name: a schedule that has lost a PVC
  interval: 1m
  input_series:
  - {series: 'upkeep_policy_dropped_claims{namespace="shop", name="db"}', values: "1x20"}
  - {series: 'upkeep_policy_dropped_claims{namespace="shop", name="whole"}', values: "0x20"}
  alert_rule_test:
  - {alertname: UpkeepBackupLostClaim, eval_time: 14m, exp_alerts: []}
  - alertname: UpkeepBackupLostClaim
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: critical, namespace: shop, name: db}
      exp_annotations: {summary: BackupSchedule shop/db no longer selects a PVC that had backups; its BackedUp condition names it}
