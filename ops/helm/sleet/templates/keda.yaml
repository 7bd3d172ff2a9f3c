{{- if .Values.keda.enabled }}
{{- $keda := .Values.keda }}
{{- $partitions := int .Values.topics.partitions }}
{{- $most := $keda.maxReplicas | default $partitions | int }}
{{- if gt $most $partitions }}
{{- fail "keda.maxReplicas is above topics.partitions: the other replicas would only stand by" }}
{{- end }}
{{- if gt (int $keda.minReplicas) $most }}
{{- fail "keda.minReplicas is above keda.maxReplicas or topics.partitions" }}
{{- end }}
{{- if and .Values.topology (not (and $keda.metadata.consumerGroup $keda.metadata.topic)) }}
{{- fail "with a topology of your own, keda.metadata needs its consumerGroup (the topology's name) and topic" }}
{{- end }}
{{- $scaler := dict
  "bootstrapServers" .Values.kafka.brokers
  "consumerGroup" (print .Values.prefix "temperature")
  "topic" (.Values.env.SLEET_INPUT_TOPIC | default (print .Values.prefix "temperature-readings"))
  "lagThreshold" (include "sleet.text" $keda.lagThreshold)
  "offsetResetPolicy" "earliest" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "sleet.name" . }}
  labels: {{- include "sleet.labels" . | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ include "sleet.name" . }}}
  # Never 0: silent sensors make no lag, and must still be reported.
  minReplicaCount: {{ $keda.minReplicas }}
  maxReplicaCount: {{ $most }}
  triggers:
    - type: kafka
      metadata: {{- mergeOverwrite $scaler $keda.metadata | toYaml | nindent 8 }}
      {{- with $keda.authenticationRef }}
      authenticationRef: {name: {{ quote . }}}
      {{- end }}
{{- end }}
