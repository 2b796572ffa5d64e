{{- if .Values.worker.enabled }}
{{- $this := dict "root" . "part" "worker" "sandboxes" true }}
{{- $scaling := .Values.worker.scaling }}
{{ include "vet.configMap" $this }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "vet.metadata" $this | nindent 2 }}
spec:
  {{- if not $scaling.enabled }}
  replicas: {{ .Values.worker.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "vet.selector" $this | nindent 6 }}
  template:
    metadata:
      {{- include "vet.podMetadata" $this | nindent 6 }}
    spec:
      {{- include "vet.pod" $this | nindent 6 }}
      containers:
        - args: [worker, --parallel, {{ .Values.worker.parallel | quote }}, --health, ":8471"]
          ports: [{name: health, containerPort: 8471}]
          startupProbe: {httpGet: {path: /healthz, port: health}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: health}, timeoutSeconds: 10, failureThreshold: 6}
          {{- include "vet.container" $this | nindent 10 }}
      volumes:
        {{- include "vet.volumes" $this | nindent 8 }}
        - {name: state, emptyDir: {}}
{{- if $scaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "vet.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "vet.name" $this }}}
  minReplicas: 1
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: External
      external:
        metric: {name: {{ $scaling.metric }}}
        target: {type: AverageValue, averageValue: {{ $scaling.tasksEach | quote }}}
  # A worker that is stopped hands its task back, and another starts it anew.
  behavior: {scaleDown: {stabilizationWindowSeconds: 900}}
{{- end }}
{{- end }}
