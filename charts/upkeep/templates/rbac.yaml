{{- include "upkeep.files" (dict "root" $ "glob" "rbac/users.yaml") }}

{{- range include "upkeep.functions" . | splitList "," }}
{{- include "upkeep.files" (dict "root" $ "glob" (printf "rbac/*-%s.yaml" .)) }}
{{- end }}

{{- if dig "spread" "enabled" false .Values.functions }}
{{- $account := eq (include "upkeep.mode" .) "standalone" | ternary "upkeep" "upkeep-spread" }}
{{- range $path, $_ := .Files.Glob "files/spread/*" }}
{{- $text := $.Files.Get $path | replace "ServiceAccount, name: upkeep-spread" (print "ServiceAccount, name: " $account) }}
{{- include "upkeep.objects" (dict "root" $ "text" $text) }}
{{- end }}
{{- end }}
