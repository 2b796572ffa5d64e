{{/* The configuration file of a part. The service and workers keep the registry, and the others are its clients. */}}
{{- define "vet.config" -}}
{{- $values := .root.Values -}}
{{- $config := deepCopy $values.config -}}
{{- $url := required "url is required" $values.url -}}
{{- $_ := set $config "schema" "vet.config/v1" -}}
{{- if has .part (list "service" "worker") -}}
  {{- $own := dict "url" $url "behind_tls_proxy" true "workers" 0 -}}
  {{- $_ := set $own "store" (required "store.url is required" $values.store.url) -}}
  {{- if $values.gateway.url }}{{ $_ := set $own "gateway_url" $values.gateway.url }}{{ end -}}
  {{- if $values.rescan.schedule }}{{ $_ := set $own "rescan_every" "0s" }}{{ end -}}
  {{- $_ := set $config "service" (mergeOverwrite $own $config.service) -}}
{{- else -}}
  {{- $_ := unset $config "service" -}}
  {{- $_ := set $config "registry" $url -}}
{{- end -}}
{{- if eq .part "gateway" -}}
  {{- if not $values.gateway.keys }}{{ fail "gateway.keys is required" }}{{ end -}}
  {{- $_ := set $config "keys" $values.gateway.keys -}}
{{- end -}}
{{ toYaml $config }}
{{- end }}

{{- define "vet.configMap" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "vet.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "vet.config" . | nindent 4 }}
  {{- with .root.Values.authorities }}
  authorities.pem: {{ join "\n" . | quote }}
  {{- end }}
{{- end }}
