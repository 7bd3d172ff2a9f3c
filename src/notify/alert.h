/* An alert record, and the words that tell a person about it. */
#ifndef SLEET_NOTIFY_ALERT_H
#define SLEET_NOTIFY_ALERT_H

#include <sleet/json.h>

/* No headline with its time is longer, whatever the record holds. */
#define SLEET_HEADLINE_BYTES_MAX 900

/* Of a record's texts no more is kept. Sleet's own are far shorter. */
#define SLEET_ALERT_TEXT_BYTES_MAX 4096

/* Optional texts are empty when absent, and optional numbers are NaN. */
typedef struct sleet_alert {
    sleet_str id;
    sleet_str status;
    sleet_str severity;
    sleet_str device;
    sleet_str type;
    sleet_str location;
    sleet_str incident;
    sleet_str message;
    double temperature;
    double threshold;
    double triggered_at_ms;
    bool late;
} sleet_alert;

typedef enum sleet_severity {
    SLEET_SEVERITY_NONE,
    SLEET_SEVERITY_MEDIUM,
    SLEET_SEVERITY_HIGH,
    SLEET_SEVERITY_CRITICAL,
} sleet_severity;

/* From MEDIUM up. Ends with NULL. */
extern const char *const sleet_severity_names[];

/* An unknown word counts as CRITICAL, so that no preference can hide it. */
sleet_severity sleet_alert_severity(const sleet_alert *alert);
bool sleet_alert_is_resolved(const sleet_alert *alert);

/* The id of its incident, which is its own if it names none. */
sleet_str sleet_alert_incident(const sleet_alert *alert);

/* When it was triggered, or `otherwise_ms` if it does not say. */
int64_t sleet_alert_at_ms(const sleet_alert *alert, int64_t otherwise_ms);

/* The stored form. Unpacked texts point into `bytes`. */
void sleet_alert_pack(const sleet_alert *alert, sleet_buf *out);
bool sleet_alert_unpack(sleet_str bytes, sleet_alert *alert);

sleet_json_reader *sleet_alert_reader_new(void);

/* Needs only alertId, status, severity and deviceId: a thin message is better than none. The texts are valid
 * until the reader's next call. */
bool sleet_alert_read(sleet_json_reader *reader, sleet_str record, sleet_alert *alert, sleet_error *err);

/* One line with all but the time. `unit` follows each temperature. */
void sleet_alert_headline(const sleet_alert *alert, const char *unit, sleet_buf *out);

/* HIGH_TEMPERATURE becomes "High temperature". */
void sleet_alert_type(const sleet_alert *alert, sleet_buf *out);

/* Such as 2026-03-01 14:05:00 UTC. */
void sleet_append_time(sleet_buf *out, int64_t at_ms);
void sleet_alert_time(const sleet_alert *alert, sleet_buf *out);

/* One fact a line. */
void sleet_alert_details(const sleet_alert *alert, sleet_buf *out);

/* Appends UTF-8 text with a space for each control character or line break. Past `max_bytes` it is cut
 * between two characters, and "..." follows. */
void sleet_append_line(sleet_buf *out, sleet_str text, size_t max_bytes);

#endif
