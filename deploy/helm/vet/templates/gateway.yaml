{{- if .Values.gateway.enabled }}
{{- $this := dict "root" . "part" "gateway" "sandboxes" true }}
{{ include "vet.configMap" $this }}
---
{{ include "vet.service" $this }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "vet.metadata" $this | nindent 2 }}
spec:
  replicas: 1 # sessions are in its memory, and accounts on its disk
  serviceName: {{ include "vet.name" $this }}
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
      terminationGracePeriodSeconds: 120 # to encrypt each person's state again
      containers:
        - args:
            - run
            - --all
            - --listen
            - ":8472"
            - --behind-tls-proxy
            - --url
            - {{ required "gateway.url is required" .Values.gateway.url | quote }}
            - --issuer
            - {{ required "gateway.issuer is required" .Values.gateway.issuer | quote }}
            {{- range .Values.gateway.args }}
            - {{ quote . }}
            {{- end }}
          ports: [{name: http, containerPort: 8472}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 10, failureThreshold: 6}
          {{- include "vet.container" $this | nindent 10 }}
      volumes:
        {{- include "vet.volumes" $this | nindent 8 }}
{{- end }}
