{{- if eq (include "upkeep.mode" .) "eventing" }}
{{- range include "upkeep.functions" . | splitList "," }}
{{- include "upkeep.deployment" (dict "root" $ "component" . "account" (print "upkeep-" .) "functions" .) }}
---
apiVersion: v1
kind: Service
metadata: {name: upkeep-{{ . }}, namespace: {{ quote $.Release.Namespace }}}
spec:
  selector: {{ include "upkeep.labels" . }}
  ports: [{name: http, port: 80, targetPort: http}]
{{- end }}
{{- end }}
