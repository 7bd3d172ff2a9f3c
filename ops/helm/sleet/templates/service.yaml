apiVersion: v1
kind: Service
metadata:
  name: {{ include "sleet.name" . }}
  labels: {{- include "sleet.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "sleet.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
