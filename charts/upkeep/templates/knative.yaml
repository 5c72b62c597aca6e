{{- if eq (include "upkeep.mode" .) "knative" }}
{{- range include "upkeep.functions" . | splitList "," }}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: upkeep-{{ . }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {networking.knative.dev/visibility: cluster-local}
spec:
  template:
    metadata:
      labels: {{ include "upkeep.labels" . }}
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "1"
        autoscaling.knative.dev/window: 6s
        {{- include "upkeep.sourcesAnnotation" $ | nindent 8 }}
    spec:
      timeoutSeconds: 30
      {{- include "upkeep.pod" (dict "root" $ "account" (print "upkeep-" .) "functions" .) | nindent 6 }}
{{- end }}
{{- end }}
