# Counts the words of a topic. The last record of a word is its total, and a Redis hash holds the same.
#   sleet run topologies/word-count.yaml
#   redis-cli hget word-counts storm
name: ${SLEET_PREFIX:-}word-count
guarantee: ${SLEET_GUARANTEE:-exactly_once}
workers: ${SLEET_WORKERS:-auto}
http: ${SLEET_HTTP:-127.0.0.1:8080}

kafka:
  brokers: ${SLEET_BROKERS:-localhost:9092}
redis:
  url: ${SLEET_REDIS_URL:-redis://localhost:6379}

spouts:
  - id: sentences
    type: kafka
    topic: ${SLEET_INPUT_TOPIC:-${SLEET_PREFIX:-}sentences}
    create: true

bolts:
  - id: split
    type: split
    inputs: [{from: sentences, grouping: shuffle}]
    lowercase: true

  - id: count
    type: count
    inputs: [{from: split, grouping: fields, fields: [word]}]

  - id: publish
    type: kafka_sink
    inputs: [{from: count}]
    topic: ${SLEET_PREFIX:-}word-counts
    key: word

  - id: store
    type: redis_store
    inputs: [{from: count}]
    hash: ${SLEET_PREFIX:-}word-counts
    key: word
    value: count
