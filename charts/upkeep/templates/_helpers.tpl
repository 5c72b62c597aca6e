{{/* upkeep.mode is the value of mode, with auto resolved. */}}
{{- define "upkeep.mode" -}}
{{- $hasEventing := .Capabilities.APIVersions.Has "eventing.knative.dev/v1/Broker" -}}
{{- $hasServing := .Capabilities.APIVersions.Has "serving.knative.dev/v1/Service" -}}
{{- if ne .Values.mode "auto" }}{{ .Values.mode }}
{{- else if and $hasEventing $hasServing }}knative
{{- else if $hasEventing }}eventing
{{- else }}standalone
{{- end -}}
{{- end }}

{{/* upkeep.functions is the names of the enabled functions, with commas between them. */}}
{{- define "upkeep.functions" -}}
{{- $names := list -}}
{{- range list "scale" "cleanup" "backup" "spread" -}}
{{- if dig . "enabled" false $.Values.functions }}{{ $names = append $names . }}{{ end -}}
{{- end -}}
{{- join "," $names | required "no function is enabled; set functions.<name>.enabled" -}}
{{- end }}

{{/*
upkeep.objects writes the objects in .text, with .patch merged into each. The text is from files/, which has
copies of the kustomize install's manifests, so it names that install's namespace.
*/}}
{{- define "upkeep.objects" -}}
{{- $text := replace "namespace: upkeep-system" (printf "namespace: %q" .root.Release.Namespace) .text -}}
{{- $text = replace "serviceaccount:upkeep-system:" (printf "serviceaccount:%s:" .root.Release.Namespace) $text -}}
{{- range regexSplit "(?m)^---\\s*$" $text -1 }}
{{- with fromYaml . }}
---
{{ mustMergeOverwrite . ($.patch | default dict | deepCopy) | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* upkeep.files does the same for the files that match .glob. */}}
{{- define "upkeep.files" -}}
{{- range $path, $_ := .root.Files.Glob (print "files/" .glob) }}
{{- include "upkeep.objects" (dict "root" $.root "text" ($.root.Files.Get $path) "patch" $.patch) }}
{{- end }}
{{- end }}
