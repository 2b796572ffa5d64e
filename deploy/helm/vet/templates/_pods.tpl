{{/* Each of these takes a dict with the chart's root as "root", and a part such as "worker" as "part". */}}

{{- define "vet.name" -}}
{{ .root.Release.Name }}-{{ .part }}
{{- end }}

{{- define "vet.selector" -}}
app.kubernetes.io/name: vet
app.kubernetes.io/instance: {{ .root.Release.Name }}
app.kubernetes.io/component: {{ .part }}
{{- end }}

{{- define "vet.metadata" -}}
name: {{ include "vet.name" . }}
labels:
  {{- include "vet.selector" . | nindent 2 }}
{{- end }}

{{/* vet reads its configuration only as it starts, so a change to it must replace the pods. */}}
{{- define "vet.podMetadata" -}}
labels:
  {{- include "vet.selector" . | nindent 2 }}
annotations:
  checksum/config: {{ include "vet.configMap" . | sha256sum }}
{{- end }}

{{/* "sandboxes" is true for a part that runs servers. */}}
{{- define "vet.pod" -}}
{{- $own := index .root.Values .part -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{- with .root.Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with $own.serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- with $own.runtimeClassName }}
runtimeClassName: {{ . }}
{{- end }}
{{- with $own.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with $own.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- if .sandboxes }}
hostUsers: false {{- /* which Kubernetes demands for an unmasked /proc */}}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  {{- if .sandboxes }}
  seccompProfile: {{ toJson .root.Values.sandboxProfiles.seccomp }}
  appArmorProfile: {{ toJson .root.Values.sandboxProfiles.appArmor }}
  {{- else }}
  seccompProfile: {type: RuntimeDefault}
  {{- end }}
{{- end }}

{{/* It ends with the mounts, so that a part can add its own. */}}
{{- define "vet.container" -}}
{{- $values := .root.Values -}}
{{- $own := index $values .part -}}
name: vet
image: {{ required "image is required" $values.image | quote }}
resources: {{ toJson $own.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  {{- if .sandboxes }}
  procMount: Unmasked
  {{- end }}
envFrom:
  - secretRef: {name: {{ $own.envSecret | quote }}}
env:
  - {name: VET_CONFIG, value: /etc/vet/config.yaml}
  - {name: VET_HOME, value: /var/lib/vet}
  - {name: VET_USER, value: {{ .part }}}
  {{- if $values.authorities }}
  - {name: SSL_CERT_DIR, value: /etc/vet} {{- /* the system's bundle is read as well */}}
  {{- end }}
  {{- with $values.store.endpoint }}
  - {name: AWS_ENDPOINT_URL_S3, value: {{ quote . }}}
  {{- end }}
  {{- with $values.store.region }}
  - {name: AWS_REGION, value: {{ quote . }}}
  {{- end }}
  {{- if and (eq .part "service") $values.monitoring.otlpEndpoint }}
  - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: OTEL_RESOURCE_ATTRIBUTES, value: service.instance.id=$(POD)}
  - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote $values.monitoring.otlpEndpoint }}}
  {{- end }}
volumeMounts:
  - {name: config, mountPath: /etc/vet, readOnly: true}
  - {name: state, mountPath: /var/lib/vet}
  - {name: tmp, mountPath: /tmp}
{{- end }}

{{/* A part adds the volume "state". */}}
{{- define "vet.volumes" -}}
- {name: config, configMap: {name: {{ include "vet.name" . }}}}
- {name: tmp, emptyDir: {}}
{{- end }}

{{- define "vet.claim" -}}
{{- $storage := (index .root.Values .part).storage -}}
metadata: {name: state}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $storage.className }}
  storageClassName: {{ . }}
  {{- end }}
  resources: {requests: {storage: {{ $storage.size }}}}
{{- end }}

{{- define "vet.service" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "vet.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "vet.selector" . | nindent 4 }}
  ports: [{name: http, port: 80, targetPort: http}]
{{- end }}
