apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sleet.name" . }}
  labels: {{- include "sleet.labels" . | nindent 4 }}
{{- $files := dict "topology.yaml" (.Values.topology | default (.Files.Get "files/temperature.yaml")) }}
{{- with .Values.kafka.properties }}
{{- $lines := "" }}
{{- range $name, $value := . }}
{{- $lines = printf "%s%s=%s\n" $lines $name (include "sleet.text" $value) }}
{{- end }}
{{- $_ := set $files "kafka.properties" $lines }}
{{- end }}
{{- range $name, $text := .Values.files }}
{{- if hasKey $files $name }}
{{- fail (printf "files.%s is the chart's to write: see values.yaml" $name) }}
{{- end }}
{{- $_ := set $files $name $text }}
{{- end }}
data: {{- $files | toYaml | nindent 2 }}
