# Triggers: posts users' sign-ups and purchases to an HTTP endpoint, as for transactional email or advertising
# conversions. docs/http-sink.md describes it. An event looks like this:
#   {"eventId": "e1", "event": "purchase", "userId": "u1", "email": "u1@example.com", "amount": 19.9,
#    "timestamp": "2026-03-01T14:05:00Z"}
name: ${SLEET_PREFIX:-}triggers
guarantee: ${SLEET_GUARANTEE:-exactly_once}
workers: ${SLEET_WORKERS:-auto}
http: ${SLEET_HTTP:-127.0.0.1:8080}

kafka:
  brokers: ${SLEET_BROKERS:-localhost:9092}
redis:
  url: ${SLEET_REDIS_URL:-redis://localhost:6379}

spouts:
  - id: events
    type: kafka
    topic: ${SLEET_PREFIX:-}user-events
    create: true

bolts:
  - id: parse
    type: parse
    inputs: [{from: events}]
    fields:
      eventId: string
      event: string
      userId: string
      email: {type: string, default: ""}
      amount: {type: float, default: 0}
      timestamp: time
    where: {field: event, in: [signup, purchase]}

  - id: reachable
    type: filter
    inputs: [{from: parse}]
    where: {field: email, matches: "?*@?*"}

  - id: cut
    type: project
    inputs: [{from: reachable}]
    fields: [eventId, event, userId, email, {value: amount}, timestamp]

  - id: post
    type: http_sink
    inputs: [{from: cut, grouping: fields, fields: [userId]}]
    url: ${SLEET_TRIGGERS_URL:-}
    headers:
      Authorization: ${SLEET_TRIGGERS_AUTHORIZATION:-}
    json: >-
      {"event": {{event}}, "user": {"id": {{userId}}, "email": {{email}}},
      "value": {{value}}, "timestamp": {{timestamp}}}
    key: userId
    idempotency_key: "{{eventId}}"
    rate: ${SLEET_TRIGGERS_RATE:-0}
