{{- if eq (include "upkeep.mode" .) "standalone" }}
{{- $functions := include "upkeep.functions" . }}
{{- include "upkeep.files" (dict "root" $ "glob" "standalone/account.yaml") }}

{{- range without (splitList "," $functions) "spread" }}
{{- range list . (print . "-extra") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: upkeep-standalone-{{ . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upkeep-{{ . }}}
subjects: [{kind: ServiceAccount, name: upkeep, namespace: {{ quote $.Release.Namespace }}}]
{{- end }}
{{- end }}

{{- include "upkeep.deployment" (dict "root" $ "component" "standalone" "account" "upkeep" "functions" $functions) }}
{{- end }}
