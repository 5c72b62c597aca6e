{{- if eq (include "upkeep.mode" .) "standalone" }}
{{- $functions := include "upkeep.functions" . }}

{{- /* The account is bound to the roles of the enabled functions only. */}}
{{- range .Files.Get "files/standalone/account.yaml" | splitList "---" }}
{{- $function := regexFind "upkeep-standalone-[a-z]+" . | trimPrefix "upkeep-standalone-" }}
{{- if or (not $function) (has $function (splitList "," $functions)) }}
{{- include "upkeep.objects" (dict "root" $ "text" .) }}
{{- end }}
{{- end }}

{{- include "upkeep.deployment" (dict "root" $ "component" "standalone" "account" "upkeep" "functions" $functions) }}
{{- end }}
