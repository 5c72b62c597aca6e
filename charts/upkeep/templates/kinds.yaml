{{- /* The rights that <function>.kinds opts in to. Each function's role upkeep-<function>-extra collects them. */}}
{{- $verbs := dict
  "scale" (list "get" "list" "patch")
  "cleanup" (list "get" "list" "patch" "delete")
  "backup" (list "get" "list" "create" "patch" "delete") }}

{{- /* These two need more than rights to themselves, so they get their built-in roles however they are written. */}}
{{- $cleanupKinds := list }}
{{- range .Values.cleanup.kinds }}
{{- if and (kindIs "map" .) (not .group) (not .sleepPath) (has .resource (list "namespaces" "persistentvolumeclaims")) }}
{{- $cleanupKinds = append $cleanupKinds .resource }}
{{- else }}
{{- $cleanupKinds = append $cleanupKinds . }}
{{- end }}
{{- end }}
{{- $kinds := dict "scale" .Values.scale.kinds "cleanup" $cleanupKinds "backup" .Values.backup.kinds }}

{{- range $function, $functionsVerbs := $verbs }}
{{- $rules := list }}
{{- range get $kinds $function | default list | uniq }}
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

{{- /* A backup of any kind keeps its Namespace, so cleanup must be able to see it. */}}
{{- if and (eq $function "cleanup") (has "namespaces" $cleanupKinds) }}
{{- range $kinds.backup }}
{{- if kindIs "map" . }}
{{- $rules = append $rules (dict "apiGroups" (list .group) "resources" (list .resource) "verbs" (list "list")) }}
{{- end }}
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
