{{- $labels := merge (include "sleet.labels" . | fromYaml) .Values.monitoring.labels | toYaml }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "sleet.name" . }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "sleet.selector" . | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: 15s}
{{- end }}
{{- if .Values.monitoring.alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "sleet.name" . }}
  labels: {{- $labels | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.grafanaDashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sleet.name" . }}-grafana
  labels:
    grafana_dashboard: "1"
    {{- include "sleet.labels" . | nindent 4 }}
data:
  sleet.json: {{ .Files.Get "files/grafana.json" | quote }}
{{- end }}
