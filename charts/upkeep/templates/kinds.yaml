{{- /* The rights that <function>.kinds opts in to. Each function's role upkeep-<function>-extra collects them. */}}
{{- $verbs := dict
  "scale" (list "get" "list" "patch")
  "cleanup" (list "get" "list" "delete")
  "backup" (list "get" "list" "create" "patch" "delete") }}

{{- range $function, $functionsVerbs := $verbs }}
{{- $rules := list }}
{{- range dig $function "kinds" list $.Values.AsMap | uniq }}
{{- if kindIs "string" . }}
{{- $objects := include "upkeep.files" (dict "root" $ "glob" (printf "kinds/%s-%s.yaml" $function .)) }}
{{- required (printf "%s.kinds: %q is not a built-in name; write {group: …, resource: …}" $function .) $objects }}
{{- else }}
{{- $resources := eq $function "scale" | ternary (list .resource (print .resource "/scale")) (list .resource) }}
{{- $rules = append $rules (dict "apiGroups" (list .group) "resources" $resources "verbs" $functionsVerbs) }}
{{- end }}
{{- end }}

{{- with $rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-{{ $function }}-kinds
  labels: {upkeep.dev/aggregate-to-{{ $function }}: "true"}
rules:
{{ toYaml . }}
{{- end }}
{{- end }}
