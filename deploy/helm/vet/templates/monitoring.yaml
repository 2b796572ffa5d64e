{{- if .Values.monitoring.alerts }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "vet.metadata" (dict "root" . "part" "alerts") | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vet.metadata" (dict "root" . "part" "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  vet.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
