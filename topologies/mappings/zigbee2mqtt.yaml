# Zigbee2MQTT, through a bridge that makes the MQTT topic the record's key.
fields: {deviceId: "kafka:key", timestamp: "kafka:timestamp"}
defaults: {sensorType: Zigbee}
