{{- include "upkeep.files" (dict "root" $ "glob" "rbac/users.yaml") }}

{{- range without (include "upkeep.functions" . | splitList ",") "spread" }}
{{- include "upkeep.files" (dict "root" $ "glob" (printf "rbac/account-%s.yaml" .)) }}
{{- $role := $.Files.Get (printf "files/rbac/role-%s.yaml" .) | fromYaml }}
{{- $kindRules := include "upkeep.kindRules" (dict "root" $ "function" .) | fromYamlArray }}
---
{{ set $role "rules" (concat $role.rules $kindRules) | toYaml }}
{{- end }}

{{- if dig "spread" "enabled" false .Values.functions }}
{{- $account := eq (include "upkeep.mode" .) "standalone" | ternary "upkeep" "upkeep-spread" }}
{{- range $path, $_ := .Files.Glob "files/spread/*" }}
{{- $text := $.Files.Get $path | replace "ServiceAccount, name: upkeep-spread" (print "ServiceAccount, name: " $account) }}
{{- include "upkeep.objects" (dict "root" $ "text" $text) }}
{{- end }}
{{- end }}
