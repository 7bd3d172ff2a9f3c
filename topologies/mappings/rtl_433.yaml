# rtl_433 -F json -C customary -M time:unix
fields: {deviceId: id, temperature: temperature_F, timestamp: time, sensorType: model}
defaults: {unit: F}
