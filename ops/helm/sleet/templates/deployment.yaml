apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "sleet.name" . }}
  labels: {{- include "sleet.labels" . | nindent 4 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  # No pod stops until a new one has made a checkpoint, so a bad configuration stops none.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "sleet.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "sleet.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # Sleet reads its topology once, so a change replaces the pods.
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # Sleet ends itself 25 s after SIGTERM.
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "sleet.selector" . | nindent 14 }}
      {{- include "sleet.pod" . | nindent 6 }}
          args: [run, /etc/sleet/config/topology.yaml]
          ports:
            - {name: http, containerPort: 8080}
          # /healthz answers through outages of Kafka and Redis, which a restart would not mend.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 3
