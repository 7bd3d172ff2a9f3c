apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "sleet.name" . }}
  labels: {{- include "sleet.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  # While Kafka is down no pod is ready, and that must not hold up the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "sleet.selector" . | nindent 6 }}
