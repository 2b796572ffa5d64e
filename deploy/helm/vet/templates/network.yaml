{{- $network := .Values.network }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "vet.metadata" (dict "root" . "part" "deny-all") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: vet
      app.kubernetes.io/instance: {{ .Release.Name }}
  policyTypes: [Ingress, Egress]
{{- range $part := list "service" "worker" "gateway" "rescan" }}
{{- $own := index $.Values $part }}
{{- if or $own.enabled $own.schedule }}
{{- $this := dict "root" $ "part" $part }}
{{- $egress := concat $network.dns $network.company $network.internet }}
{{- if has $part (list "service" "worker") }}
{{- if not $network.backends }}{{ fail "network.backends is required" }}{{ end }}
{{- $egress = concat $egress $network.backends }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "vet.metadata" $this | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "vet.selector" $this | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress: {{ toJson $egress }}
  {{- if has $part (list "service" "gateway") }}
  {{- if not $network.ingress }}{{ fail "network.ingress is required" }}{{ end }}
  ingress: {{ toJson $network.ingress }}
  {{- end }}
{{- end }}
{{- end }}
