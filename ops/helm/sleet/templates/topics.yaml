{{- if .Values.topics.create }}
{{- /*
Not an init container, which would keep pods from starting while Kafka is down. Not a hook, which would run
before the ConfigMaps exist, or after --wait has waited for pods that need the topics.
*/}}
{{- $labels := set (include "sleet.labels" . | fromYaml) "app.kubernetes.io/component" "topics" }}
{{- $config := include (print .Template.BasePath "/config.yaml") . }}
{{- $pod := include "sleet.pod" . }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so other settings make another.
  name: {{ include "sleet.name" . }}-topics-{{ list $config $pod .Values.topics .Values.podLabels .Values.podAnnotations .Chart.Version | toJson | sha256sum | trunc 8 }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  backoffLimit: 20
  template:
    metadata:
      labels: {{- merge $labels .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      restartPolicy: OnFailure
      {{- $pod | nindent 6 }}
          args: [init, /etc/sleet/config/topology.yaml, --partitions, "{{ .Values.topics.partitions }}"]
{{- end }}
