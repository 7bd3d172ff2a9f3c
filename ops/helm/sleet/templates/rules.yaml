apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sleet.name" . }}-rules
  labels: {{- include "sleet.labels" . | nindent 4 }}
{{- $rules := .Values.rules | default "defaults: {}\n" }}
data: {{- dict "rules.yaml" (kindIs "string" $rules | ternary $rules (toYaml $rules)) | toYaml | nindent 2 }}
