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
{{- $rule := dict "apiGroups" (list .group) "resources" (list .resource) "verbs" $functionsVerbs }}
{{- if and .sleepPath (ne $function "scale") }}
{{- fail (printf "%s.kinds: only scale takes a sleepPath" $function) }}
{{- else if .sleepPath }}
{{- $_ := set $rule "verbs" (append $functionsVerbs (print "sleep:" .sleepPath)) }}
{{- else if eq $function "scale" }}
{{- $_ := set $rule "resources" (list .resource (print .resource "/scale")) }}
{{- end }}
{{- $rules = append $rules $rule }}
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
