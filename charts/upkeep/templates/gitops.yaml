{{- $version := "" }}
{{- range list "v1beta1" "v1" }}
{{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}{{ $version = . }}{{ end }}
{{- end }}
{{- /* An upgrade with --reuse-values from a release without this value has none. */}}
{{- $managers := dig "gitops" "fieldManagers" (list "kustomize-controller" "helm-controller" "argocd-controller") .Values.AsMap }}
{{- if and $version $managers (has "scale" (include "upkeep.functions" . | splitList ",")) }}
{{- $text := regexReplaceAllLiteral "in \\[\"kustomize-controller\".*\n" (.Files.Get "files/gitops/policy.yaml") (printf "in %s\n" (toJson $managers)) }}
{{- include "upkeep.objects" (dict "root" $ "text" $text "patch" (dict "apiVersion" (print "admissionregistration.k8s.io/" $version))) }}
{{- end }}
