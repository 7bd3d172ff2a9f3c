# Prometheus rules that watch Sleet itself. Route them to people by a way that does not depend on Sleet.
#
# A counter can rise before its first scrape, where increase() cannot see it. So rules about losses also
# fire for a series that is new and above 0.
groups:
  - name: sleet
    rules:
      - alert: SleetDown
        expr: |
          (group by (namespace, job) (last_over_time(sleet_ready[1d])) unless on (namespace, job) sleet_ready)
          or on () absent(sleet_ready)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Sleet answers, so no temperature is being checked.

      - alert: SleetNotReady
        expr: max by (namespace, job) (sleet_ready) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is ready. /readyz and the log say whether Kafka or Redis is the cause.

      - alert: SleetReplicaDown
        expr: (up{job=~".*sleet.*"} == 0 or sleet_ready == 0) and on (namespace, job) sleet_ready == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One replica is down or not ready while others work. Read its log.

      - alert: SleetCheckpointsStalled
        expr: sleet_checkpoint_age_seconds > 60 and sleet_shards_owned > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A replica holds shards but commits nothing, so their alerts are not published.

      - alert: SleetFallingBehind
        expr: |
          max by (namespace, job, shard) (sleet_lag_records)
          > on (namespace, job) group_left ()
          clamp_min(60 * sum by (namespace, job) (rate(sleet_records_read_total[5m])), 100)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A shard is over a minute of reading behind, so its alerts are late.

      - alert: SleetNoInput
        expr: sum by (namespace, job) (increase(sleet_records_read_total[30m])) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Nothing has been read for an hour. Check the gateways and the input topic.

      - alert: SleetDeactivated
        expr: min by (namespace, job) (sleet_active) == 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The topology reads no input until someone runs `sleet activate`.

      - alert: SleetInputLost
        expr: |
          increase(sleet_records_lost_total[15m]) > 0
          or (sleet_records_lost_total > 0 unless sleet_records_lost_total offset 15m)
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted input before it was read. Lengthen the topic's retention.

      - alert: SleetStateRebuilt
        expr: |
          increase(sleet_rebuilds_total[15m]) > 0
          or (sleet_rebuilds_total > 0 unless sleet_rebuilds_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: Redis lost data, and state is rebuilt from Kafka. Check Redis's persistence.

      - alert: SleetManyRejects
        expr: |
          sum by (namespace, job) (rate(sleet_rejects_total[10m]))
          > 0.05 * sum by (namespace, job) (rate(sleet_records_read_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the input is rejected. The rejects topic holds the reasons.

      - alert: SleetChannelMisconfigured
        expr: sleet_notifications_misconfigured == 1 or sleet_http_sink_misconfigured == 1
        labels: {severity: critical}
        annotations:
          summary: A service refuses the credentials, the sender or the URL, so nobody is told through it.

      - alert: SleetNotificationRefused
        expr: |
          increase(sleet_notifications_refused_total[15m]) > 0
          or (sleet_notifications_refused_total > 0 unless sleet_notifications_refused_total offset 15m)
        labels: {severity: critical}
        annotations:
          summary: A service refused a message for good, so somebody was not told. The log says why.

      - alert: SleetDeliveryStuck
        expr: |
          (sleet_notifications_pending > 0 and increase(sleet_notifications_sent_total[5m]) == 0)
          or (sleet_http_sink_pending > 0 and increase(sleet_http_sink_sent_total[5m]) == 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Messages wait for a service that accepts none.

      - alert: SleetFileRefused
        expr: sleet_rules_refused == 1 or sleet_policy_refused == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The changed rules or policy file is bad. The old one applies, and no new replica can start.

      - alert: SleetHistoryStalled
        expr: sleet_history_up == 0 or sleet_history_lag_seconds > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The history is not reaching PostgreSQL, and waits only as long as Kafka retains it.
