{{/*
upkeep.kindRules is the RBAC rules, as a YAML list, that the value <.function>.kinds opts in to.

They join the function's own role, and are not left to upkeep-<function>-extra to collect. If a role that it collects went
with it in an uninstall, Kubernetes' aggregation controller would apply the shorter list of rules, and so create it again.
*/}}
{{- define "upkeep.kindRules" -}}
{{- $function := .function }}
{{- $values := .root.Values }}
{{- $verbs := get (dict
  "scale" (list "get" "list" "patch")
  "cleanup" (list "get" "list" "patch" "delete")
  "backup" (list "get" "list" "create" "patch" "delete")) $function }}

{{- /* A kind that expires by age may need more than rights to itself, so it gets its built-in rules however it is written. */}}
{{- $cleanupKinds := list }}
{{- range $values.cleanup.kinds }}
{{- if and (kindIs "map" .) (not .group) (not .sleepPath) ($.root.Files.Get (printf "files/kinds/cleanup-%s.yaml" .resource) | contains "patch") }}
{{- $cleanupKinds = append $cleanupKinds .resource }}
{{- else }}
{{- $cleanupKinds = append $cleanupKinds . }}
{{- end }}
{{- end }}
{{- $kinds := dict "scale" $values.scale.kinds "cleanup" $cleanupKinds "backup" $values.backup.kinds }}

{{- $rules := list }}
{{- range get $kinds $function | default list | uniq }}
{{- if kindIs "string" . }}
{{- $unknown := printf "%s.kinds: %q is not a built-in name; write {group: …, resource: …}" $function . }}
{{- $role := $.root.Files.Get (printf "files/kinds/%s-%s.yaml" $function .) | required $unknown | fromYaml }}
{{- $rules = concat $rules $role.rules }}
{{- else }}
{{- $rule := dict "apiGroups" (list .group) "resources" (list .resource) "verbs" $verbs }}
{{- if and .sleepPath (ne $function "scale") }}
{{- fail (printf "%s.kinds: only scale takes a sleepPath" $function) }}
{{- else if .sleepPath }}
{{- $_ := set $rule "verbs" (append $verbs (print "sleep:" .sleepPath)) }}
{{- else if eq $function "scale" }}
{{- $_ := set $rule "resources" (list .resource (print .resource "/scale")) }}
{{- end }}
{{- $rules = append $rules $rule }}
{{- end }}
{{- end }}

{{- /* A backup of any kind keeps its Namespace, so cleanup must be able to see it. */}}
{{- if and (eq $function "cleanup") (has "namespaces" $cleanupKinds) }}
{{- range $kinds.backup }}
{{- if kindIs "map" . }}
{{- $rules = append $rules (dict "apiGroups" (list .group) "resources" (list .resource) "verbs" (list "list")) }}
{{- end }}
{{- end }}
{{- end }}
{{- toYaml $rules }}
{{- end }}
