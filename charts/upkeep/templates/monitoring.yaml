{{- /* The objects of config/monitoring. This file does what the kustomization there does, and a test compares them. */}}
{{- if .Values.monitoring.enabled }}
{{- $monitoring := .Values.monitoring }}

{{- $alerts := .Files.Get "files/monitoring/alerts.yaml" | fromYaml }}
{{- $podMonitor := .Files.Get "files/monitoring/pod-monitor.yaml" | fromYaml }}
{{- $role := .Files.Get "files/monitoring/role.yaml" | fromYaml }}

{{- $binding := .Files.Get "files/monitoring/role-binding.yaml" | fromYaml }}
{{- $account := first $binding.subjects }}
{{- $_ := set $account "name" $monitoring.stateMetricsAccount }}
{{- $_ = set $account "namespace" $monitoring.namespace }}

{{- $stateMetrics := dict "apiVersion" "v1" "kind" "ConfigMap"
      "metadata" (dict "name" "upkeep-state-metrics")
      "data" (dict "kube-state-metrics.yaml" (.Files.Get "files/monitoring/kube-state-metrics.yaml")) }}
{{- $dashboard := dict "apiVersion" "v1" "kind" "ConfigMap"
      "metadata" (dict "name" "upkeep-dashboard" "labels" (dict "grafana_dashboard" "1"))
      "data" (dict "upkeep.json" (.Files.Get "files/monitoring/dashboard.json")) }}

{{- range list $alerts $podMonitor $stateMetrics $dashboard }}
{{- $_ = set .metadata "namespace" $monitoring.namespace }}
{{- end }}

{{- range list $alerts $podMonitor $stateMetrics $dashboard $role $binding }}
{{- $labels := .metadata.labels | default dict }}
{{- range $key, $value := $monitoring.labels }}
{{- /* Helm reads "--set monitoring.labels.tier=1" as a number, which a label cannot be. */}}
{{- $_ = set $labels $key (toString $value) }}
{{- end }}
{{- $_ = set .metadata "labels" $labels }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
