# Counts the words of a file into a Redis hash, and exits. It needs no Kafka.
#   SLEET_FILE=book.txt sleet run topologies/word-count-file.yaml
#   redis-cli hget file-word-counts storm
name: ${SLEET_PREFIX:-}word-count-file
workers: ${SLEET_WORKERS:-auto}

redis:
  url: ${SLEET_REDIS_URL:-redis://localhost:6379}

spouts:
  - id: lines
    type: file
    path: ${SLEET_FILE:-README.md}

bolts:
  - id: split
    type: split
    inputs: [{from: lines, grouping: shuffle}]
    lowercase: true

  - id: count
    type: count
    inputs: [{from: split, grouping: fields, fields: [word]}]

  - id: store
    type: redis_store
    inputs: [{from: count}]
    hash: ${SLEET_PREFIX:-}file-word-counts
    key: word
    value: count
