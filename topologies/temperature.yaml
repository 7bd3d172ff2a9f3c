# Cold-chain monitoring: validates readings, raises alerts, keeps hourly averages and notifies people.
# docs/configuration.md describes every key.
name: ${SLEET_PREFIX:-}temperature
guarantee: ${SLEET_GUARANTEE:-exactly_once}
workers: ${SLEET_WORKERS:-auto}
http: ${SLEET_HTTP:-127.0.0.1:8080}
rejects: ${SLEET_PREFIX:-}temperature-rejects

kafka:
  brokers: ${SLEET_BROKERS:-localhost:9092}
redis:
  url: ${SLEET_REDIS_URL:-redis://localhost:6379}

spouts:
  - id: readings
    type: kafka
    topic: ${SLEET_INPUT_TOPIC:-${SLEET_PREFIX:-}temperature-readings}

bolts:
  - id: validate
    type: temperature_reading
    inputs: [{from: readings, grouping: shuffle}]
    rules: ${SLEET_RULES:-}
    timezone: ${SLEET_TIMEZONE:-UTC}
    mapping: ${SLEET_MAPPING:-}
    format:
      type: ${SLEET_INPUT_FORMAT:-${SLEET_FORMAT:-json}}
      schema: ${SLEET_INPUT_SCHEMA:-}
      registry: ${SLEET_REGISTRY_URL:-}
      credentials: ${SLEET_REGISTRY_CREDENTIALS:-}
      token: ${SLEET_REGISTRY_TOKEN:-}

  - id: alert
    type: temperature_alert
    inputs:
      - {from: validate, grouping: fields, fields: [deviceId]}
      - {from: validate, stream: faults, grouping: fields, fields: [deviceId]}
    rules: ${SLEET_RULES:-}

  - id: average
    type: temperature_average
    inputs: [{from: validate, grouping: fields, fields: [deviceId]}]
    history: 30d

  - id: publish-alerts
    type: kafka_sink
    inputs: [{from: alert}]
    topic: ${SLEET_PREFIX:-}temperature-alerts
    key: deviceId
    urgent: true
    format:
      type: ${SLEET_OUTPUT_FORMAT:-${SLEET_FORMAT:-json}}
      schema: alert
      registry: ${SLEET_REGISTRY_URL:-}
      credentials: ${SLEET_REGISTRY_CREDENTIALS:-}
      token: ${SLEET_REGISTRY_TOKEN:-}

  - id: publish-averages
    type: kafka_sink
    inputs: [{from: average}]
    topic: ${SLEET_PREFIX:-}temperature-averages
    key: deviceId
    format:
      type: ${SLEET_OUTPUT_FORMAT:-${SLEET_FORMAT:-json}}
      schema: average
      registry: ${SLEET_REGISTRY_URL:-}
      credentials: ${SLEET_REGISTRY_CREDENTIALS:-}
      token: ${SLEET_REGISTRY_TOKEN:-}

# Without a token, the API and the dashboard are open on loopback and closed elsewhere.
api:
  read_token: ${SLEET_API_READ_TOKEN:-}
  act_token: ${SLEET_API_ACT_TOKEN:-}

# Long-term history: docs/history.md. It is off without a URL, and keeps everything without a retention.
postgres:
  url: ${SLEET_POSTGRES_URL:-}
  retention: ${SLEET_POSTGRES_RETENTION:-}

heartbeat:
  url: ${SLEET_HEARTBEAT_URL:-}

# A channel is off without its secret.
notify:
  topic: ${SLEET_PREFIX:-}temperature-alerts
  format:
    type: ${SLEET_OUTPUT_FORMAT:-${SLEET_FORMAT:-json}}
    registry: ${SLEET_REGISTRY_URL:-}
    credentials: ${SLEET_REGISTRY_CREDENTIALS:-}
    token: ${SLEET_REGISTRY_TOKEN:-}
  rules: ${SLEET_RULES:-} # Its default cooldown also bounds paging for a flapping sensor.
  policy: ${SLEET_NOTIFY_POLICY:-} # Recipients, quiet hours and defrost windows: docs/notifications.md
  channels:
    - id: email
      type: sendgrid
      api_key: ${SENDGRID_API_KEY:-}
      base_url: ${SENDGRID_BASE_URL:-}
      from: ${SLEET_EMAIL_FROM:-}
      to: ${SLEET_EMAIL_TO:-}

    - id: sms
      type: twilio
      account_sid: ${TWILIO_ACCOUNT_SID:-}
      auth_token: ${TWILIO_AUTH_TOKEN:-}
      base_url: ${TWILIO_BASE_URL:-}
      from: ${SLEET_SMS_FROM:-}
      to: ${SLEET_SMS_TO:-}

    - id: ses
      type: ses
      access_key_id: ${SES_ACCESS_KEY_ID:-}
      secret_access_key: ${SES_SECRET_ACCESS_KEY:-}
      session_token: ${SES_SESSION_TOKEN:-}
      region: ${SES_REGION:-}
      base_url: ${SES_BASE_URL:-}
      from: ${SLEET_EMAIL_FROM:-}
      to: ${SLEET_EMAIL_TO:-}

    - id: push
      type: fcm
      credentials_file: ${FCM_CREDENTIALS_FILE:-}
      base_url: ${FCM_BASE_URL:-}
      to: ${SLEET_PUSH_TO:-}

    - id: slack
      type: slack
      webhook_url: ${SLACK_WEBHOOK_URL:-}

    - id: pagerduty
      type: pagerduty
      routing_key: ${PAGERDUTY_ROUTING_KEY:-}
      base_url: ${PAGERDUTY_BASE_URL:-}

    - id: webhook
      type: webhook
      secret: ${SLEET_WEBHOOK_SECRET:-}
      url: ${SLEET_WEBHOOK_URL:-}
