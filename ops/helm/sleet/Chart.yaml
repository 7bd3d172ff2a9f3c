apiVersion: v2
name: sleet
description: An exact stream processor for cold-chain monitoring, on your Kafka and Redis
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
