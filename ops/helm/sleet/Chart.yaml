apiVersion: v2
name: sleet
description: An exact stream processor for cold-chain monitoring, on your Kafka and Redis
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
