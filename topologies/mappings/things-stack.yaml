# Uplinks of The Things Stack, whose payload formatter gives `temperature` in Celsius.
fields:
  deviceId: /end_device_ids/device_id
  temperature: /uplink_message/decoded_payload/temperature
  timestamp: /received_at
defaults: {sensorType: LoRaWAN}
