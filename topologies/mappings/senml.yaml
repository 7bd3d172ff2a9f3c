# SenML packs in JSON (RFC 8428).
senml: true
defaults: {sensorType: SenML}
