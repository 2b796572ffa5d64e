{{- if .Values.service.enabled }}
{{- $this := dict "root" . "part" "service" }}
{{ include "vet.configMap" $this }}
---
{{ include "vet.service" $this }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "vet.metadata" $this | nindent 2 }}
spec:
  replicas: {{ .Values.service.replicas }}
  serviceName: {{ include "vet.name" $this }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "vet.selector" $this | nindent 6 }}
  volumeClaimTemplates:
    - {{ include "vet.claim" $this | indent 6 | trim }}
  template:
    metadata:
      {{- include "vet.podMetadata" $this | nindent 6 }}
    spec:
      {{- include "vet.pod" $this | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "vet.selector" $this | nindent 14 }}
      containers:
        - args: [serve, --listen, ":8470"]
          ports: [{name: http, containerPort: 8470}]
          # It migrates the database before it listens.
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 900}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          # Requests still arrive until every proxy has heard that the pod is going.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          {{- include "vet.container" $this | nindent 10 }}
            - {name: keys, mountPath: /var/lib/vet/keys, readOnly: true}
      volumes:
        {{- include "vet.volumes" $this | nindent 8 }}
        - {name: keys, secret: {secretName: {{ .Values.service.keysSecret | quote }}, defaultMode: 0440}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "vet.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "vet.selector" $this | nindent 6 }}
{{- end }}
