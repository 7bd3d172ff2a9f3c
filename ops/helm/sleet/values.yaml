image:
  repository: "" # Required: where you pushed the image of ops/Dockerfile.
  tag: "" # The chart's appVersion when empty.
  pullPolicy: IfNotPresent
  pullSecrets: []

kafka:
  brokers: "" # Required.
  properties: {} # For librdkafka. A value may hold ${NAME}, to take it from a Secret.
redis:
  url: "" # Required, unless one of `secrets` has SLEET_REDIS_URL. Passwords are refused here.
prefix: "" # Put before the names of the topics, the group and the Redis keys.

topics:
  create: true # Runs `sleet init` in a Job. Topics that exist are left as they are.
  partitions: 8 # Of the input topic. Replicas beyond this are standbys.

# The text of a topology file. The shipped temperature topology when empty.
topology: ""
# The rules file, as text or as a mapping. Running pods take up a change.
rules:
# More files, by name, such as a notification policy. They appear in /etc/sleet/config.
files: {}
# More variables for the topology, such as SLEET_EMAIL_TO. Not for credentials.
env: {}
# Names of Secrets whose keys are variables, such as SENDGRID_API_KEY and SLEET_API_READ_TOKEN.
secrets: []
# Names of Secrets to mount, each at /etc/sleet/secrets/NAME, such as certificates.
secretFiles: []

logFormat: json
replicas: 2
# docs/deploying.md derives these from the benchmark. The CPU limit sets the number of threads.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {cpu: "2", memory: 1Gi}

service:
  type: ClusterIP
  port: 8080

keda:
  enabled: false
  minReplicas: 2
  maxReplicas: 0 # 0 is topics.partitions, which is also the most.
  lagThreshold: 1000000 # Uncommitted records for each replica.
  authenticationRef: "" # Your TriggerAuthentication, for TLS or SASL.
  metadata: {} # More for the Kafka scaler. Another topology needs its consumerGroup and topic here.

monitoring:
  serviceMonitor: false
  alertRules: false # A PrometheusRule. One release per Prometheus is enough.
  grafanaDashboard: false # A ConfigMap for Grafana's sidecar.
  labels: {} # Those by which your Prometheus selects monitors and rules.

serviceAccountName: ""
podAnnotations: {}
podLabels: {}
# Set this to null where the cluster assigns the ids, as OpenShift does.
podIdentity: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
