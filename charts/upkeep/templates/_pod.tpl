{{/* upkeep.labels is those of one component's pods. */}}
{{- define "upkeep.labels" -}}
{app.kubernetes.io/name: upkeep, app.kubernetes.io/component: {{ . }}}
{{- end }}

{{/* upkeep.sourcesAnnotation makes a change of sources start new pods, which then catch up with the policies. */}}
{{- define "upkeep.sourcesAnnotation" -}}
{{- if and (eq .Values.sources "none") (ne (include "upkeep.mode" .) "standalone") }}upkeep.dev/sources: none{{ end -}}
{{- end }}

{{- define "upkeep.image" -}}
{{- $image := .Values.image -}}
{{- /* A tag like 20270101 is read as a number, which only JSON writes without an exponent. */ -}}
{{- $tag := $image.tag | default .Chart.AppVersion | toJson | trimAll "\"" -}}
{{ $image.repository }}:{{ $tag }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/* upkeep.pod is the spec of the pods that host .functions as .account. */}}
{{- define "upkeep.pod" -}}
{{- $values := .root.Values -}}
{{- $mode := include "upkeep.mode" .root -}}
serviceAccountName: {{ .account }}
{{- range $field, $value := pick $values.AsMap "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $field }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with $values.chat.secretName }}
volumes: [{name: chat, secret: {secretName: {{ quote . }}, optional: true}}]
{{- end }}
containers:
- name: upkeep
  image: {{ include "upkeep.image" .root | quote }}
  {{- with $values.image.pullPolicy }}
  imagePullPolicy: {{ . }}
  {{- end }}
  args: [{{ eq $mode "standalone" | ternary "run" "serve" }}]
  env:
  - {name: UPKEEP_FUNCTIONS, value: {{ quote .functions }}}
  {{- if eq $mode "standalone" }}
  - {name: LISTEN_ADDRESS, value: ":8080"}
  {{- end }}
  {{- with $values.sink }}
  - {name: K_SINK, value: {{ quote . }}}
  {{- end }}
  {{- with $values.chat.secretName }}
  - name: UPKEEP_CHAT_WEBHOOK
    # Without the Secret there are no messages, but the chores go on.
    valueFrom: {secretKeyRef: {name: {{ quote . }}, key: {{ quote $values.chat.secretKey }}, optional: true}}
  - {name: UPKEEP_CHAT_CHANNELS, value: /etc/upkeep/chat}
  {{- end }}
  {{- range $values.env }}
  - {{ toJson . }}
  {{- end }}
  {{- if $values.chat.secretName }}
  volumeMounts: [{name: chat, mountPath: /etc/upkeep/chat, readOnly: true}]
  {{- end }}
  {{- if eq $mode "knative" }}
  # Knative allows one port, and fills it in for the probes.
  ports: [{containerPort: 8080}]
  readinessProbe: {httpGet: {path: /health/readiness}}
  livenessProbe: {httpGet: {path: /health/liveness}}
  {{- else }}
  ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9464}]
  readinessProbe: {httpGet: {path: /health/readiness, port: http}}
  livenessProbe: {httpGet: {path: /health/liveness, port: http}}
  {{- end }}
  resources: {{ toJson ($values.resources | default dict) }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* upkeep.deployment runs that pod as the Deployment of .component. */}}
{{- define "upkeep.deployment" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .account }}, namespace: {{ quote .root.Release.Namespace }}}
spec:
  replicas: 1
  selector:
    matchLabels: {{ include "upkeep.labels" .component }}
  template:
    metadata:
      labels: {{ include "upkeep.labels" .component }}
      {{- with include "upkeep.sourcesAnnotation" .root }}
      annotations: { {{- . -}} }
      {{- end }}
    spec:
      {{- include "upkeep.pod" . | nindent 6 }}
{{- end }}
