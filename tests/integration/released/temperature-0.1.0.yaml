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

  - id: alert
    type: temperature_alert
    inputs: [{from: validate, grouping: fields, fields: [deviceId]}]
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

  - id: publish-averages
    type: kafka_sink
    inputs: [{from: average}]
    topic: ${SLEET_PREFIX:-}temperature-averages
    key: deviceId

# A channel is off without its secret.
notify:
  topic: ${SLEET_PREFIX:-}temperature-alerts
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
