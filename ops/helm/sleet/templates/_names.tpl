{{/* Always holds "sleet", by which the alert rules know its job. Short enough for the Job's suffix. */}}
{{- define "sleet.name" -}}
{{- $release := .Release.Name | replace "." "-" | trunc 40 | trimSuffix "-" -}}
{{- contains "sleet" $release | ternary $release (printf "%s-sleet" $release) -}}
{{- end }}

{{- define "sleet.selector" -}}
app.kubernetes.io/name: sleet
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: replica
{{- end }}

{{- define "sleet.labels" -}}
{{ include "sleet.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Helm reads numbers as floats, and would print a million as 1e+06. */}}
{{- define "sleet.text" -}}
{{- kindIs "string" . | ternary . (toJson .) -}}
{{- end }}
