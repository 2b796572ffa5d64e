{{- if and .Values.service.enabled .Values.rescan.schedule }}
{{- $this := dict "root" . "part" "rescan" }}
{{ include "vet.configMap" $this }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "vet.metadata" $this | nindent 2 }}
spec:
  schedule: {{ .Values.rescan.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3 # a re-scan that was cut off goes on from there
      # These two say that it has finished, and has found something.
      podFailurePolicy:
        rules: [{action: FailJob, onExitCodes: {operator: In, values: [1, 3]}}]
      template:
        metadata:
          {{- include "vet.podMetadata" $this | nindent 10 }}
        spec:
          {{- include "vet.pod" $this | nindent 10 }}
          restartPolicy: Never
          containers:
            - args: [rescan]
              {{- include "vet.container" $this | nindent 14 }}
          volumes:
            {{- include "vet.volumes" $this | nindent 12 }}
            - {name: state, emptyDir: {}}
{{- end }}
