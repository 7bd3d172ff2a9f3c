{{/* What the replicas and the Job share: a pod's spec, ending inside its one container. */}}
{{- define "sleet.pod" -}}
{{- $name := include "sleet.name" . -}}
{{- $image := required "image.repository is required" .Values.image.repository -}}
automountServiceAccountToken: false
# These would add variables that start with SLEET_.
enableServiceLinks: false
{{- range $key := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with index $.Values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
  {{- with .Values.podIdentity }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
volumes:
  - name: config
    configMap: {name: {{ $name }}}
  - name: rules
    configMap: {name: {{ $name }}-rules}
  - name: tmp
    emptyDir: {sizeLimit: 1Gi}
  {{- range $index, $secret := .Values.secretFiles }}
  - name: secret-{{ $index }}
    secret: {secretName: {{ quote $secret }}, defaultMode: 288} # 0440
  {{- end }}
containers:
  - name: sleet
    image: {{ printf "%s:%s" $image (.Values.image.tag | default .Chart.AppVersion) | quote }}
    imagePullPolicy: {{ .Values.image.pullPolicy }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    resources: {{ toJson .Values.resources }}
    terminationMessagePolicy: FallbackToLogsOnError
    # No subPath: such a mount would never see a change of the rules.
    volumeMounts:
      - {name: config, mountPath: /etc/sleet/config, readOnly: true}
      - {name: rules, mountPath: /etc/sleet/rules, readOnly: true}
      - {name: tmp, mountPath: /tmp}
      {{- range $index, $secret := .Values.secretFiles }}
      - {name: secret-{{ $index }}, mountPath: /etc/sleet/secrets/{{ $secret }}, readOnly: true}
      {{- end }}
    {{- with .Values.secrets }}
    envFrom:
      {{- range . }}
      - secretRef: {name: {{ quote . }}}
      {{- end }}
    {{- end }}
    env:
      {{- include "sleet.env" . | indent 6 }}
{{- end }}

{{- define "sleet.env" -}}
{{- $url := .Values.redis.url -}}
{{- if not (or $url .Values.secrets .Values.env.SLEET_REDIS_URL_FILE) }}
{{- fail "redis.url is required, or SLEET_REDIS_URL in one of `secrets`" }}
{{- end }}
{{- if regexMatch "://[^@]*:.*@|password=" $url }}
{{- fail "redis.url holds a password: put the URL in a Secret, as SLEET_REDIS_URL, and name that in `secrets`" }}
{{- end }}
{{- $own := dict
  "SLEET_BROKERS" (required "kafka.brokers is required" .Values.kafka.brokers)
  "SLEET_KAFKA_CONFIG" (empty .Values.kafka.properties | ternary "" "/etc/sleet/config/kafka.properties")
  "SLEET_REDIS_URL" $url
  "SLEET_PREFIX" .Values.prefix
  "SLEET_RULES" "/etc/sleet/rules/rules.yaml"
  "SLEET_HTTP" "0.0.0.0:8080"
  "SLEET_LOG_FORMAT" .Values.logFormat }}
{{- range $name, $value := $own }}
{{- if hasKey $.Values.env $name }}
{{- fail (printf "env.%s is the chart's to set: see values.yaml" $name) }}
{{- end }}
{{- end }}
{{- /* An empty one is left out, as it would hide the same name in a Secret. */}}
{{- range $name, $value := merge $own .Values.env }}
{{- with include "sleet.text" $value }}
- {name: {{ quote $name }}, value: {{ replace "$" "$$" . | quote }}}
{{- end }}
{{- end }}
{{- end }}
