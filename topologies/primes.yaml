# Publishes the primes among a run of numbers. Its `primality` bolt is the plug-in in the primes folder.
name: ${SLEET_PREFIX:-}primes
guarantee: ${SLEET_GUARANTEE:-exactly_once}
workers: ${SLEET_WORKERS:-auto}
http: ${SLEET_HTTP:-127.0.0.1:8080}
plugins: [primes]

kafka:
  brokers: ${SLEET_BROKERS:-localhost:9092}
redis:
  url: ${SLEET_REDIS_URL:-redis://localhost:6379}

spouts:
  - id: numbers
    type: numbers
    from: ${SLEET_PRIMES_FROM:-1}
    to: ${SLEET_PRIMES_TO:-100000}

bolts:
  - id: sieve
    type: primality
    inputs: [{from: numbers, grouping: shuffle}]

  - id: publish
    type: kafka_sink
    inputs: [{from: sieve}]
    topic: ${SLEET_PREFIX:-}primes
    key: number
