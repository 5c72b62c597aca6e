{{- $mode := include "upkeep.mode" . }}
{{- if ne $mode "standalone" }}
{{- $home := dict "namespace" .Release.Namespace }}
{{- include "upkeep.files" (dict "root" $ "glob" "triggers/broker.yaml" "patch" (dict "metadata" $home)) }}

{{- $heartbeat := dict "metadata" $home "spec" (dict "schedule" (trim .Values.heartbeat)) }}
{{- include "upkeep.files" (dict "root" $ "glob" "triggers/heartbeat.yaml" "patch" $heartbeat) }}

{{- if eq .Values.sources "apiserver" }}
{{- include "upkeep.files" (dict "root" $ "glob" "triggers/sources.yaml" "patch" (dict "metadata" $home)) }}
{{- include "upkeep.files" (dict "root" $ "glob" "triggers/sources-rbac.yaml") }}
{{- end }}

{{- $service := dict "apiVersion" (eq $mode "knative" | ternary "serving.knative.dev/v1" "v1") }}
{{- $trigger := dict "metadata" $home "spec" (dict "subscriber" (dict "ref" $service)) }}
{{- range include "upkeep.functions" . | splitList "," }}
{{- $glob := eq . "spread" | ternary "spread-triggers/*" (printf "triggers/%s.yaml" .) }}
{{- include "upkeep.files" (dict "root" $ "glob" $glob "patch" $trigger) }}
{{- end }}
{{- end }}
