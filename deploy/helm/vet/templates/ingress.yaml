{{- range $part, $url := dict "service" .Values.url "gateway" .Values.gateway.url }}
{{- if and $.Values.ingress.enabled (index $.Values $part).enabled }}
{{- $this := dict "root" $ "part" $part }}
{{- $host := (urlParse $url).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "vet.metadata" $this | nindent 2 }}
  annotations: {{ toJson $.Values.ingress.annotations }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  tls: [{hosts: [{{ quote $host }}], secretName: {{ quote $.Values.ingress.tlsSecret }}}]
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: {{ include "vet.name" $this }}, port: {name: http}}}
{{- end }}
{{- end }}
