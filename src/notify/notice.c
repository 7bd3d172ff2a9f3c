#include "notify/notice.h"

sleet_notice sleet_notice_of(const sleet_alert *alert, sleet_buf *storage)
{
    storage->len = 0;
    const sleet_str identity[] = {alert->id, alert->status, alert->severity};
    for (size_t i = 0; i < SLEET_COUNT(identity); i++) {
        sleet_buf_append_text(storage, i ? "/" : "");
        sleet_buf_append(storage, identity[i].data, identity[i].len);
    }

    size_t subject_at = storage->len;
    sleet_alert_headline(alert, "°C", storage);

    /* A degree sign is outside the GSM alphabet, and would shrink a billed SMS from 160 characters to 70. */
    size_t line_at = storage->len;
    sleet_alert_headline(alert, " C", storage);
    sleet_buf_append_text(storage, ", ");
    sleet_alert_time(alert, storage);

    size_t text_at = storage->len;
    sleet_alert_details(alert, storage);
    return (sleet_notice){
        .id = {storage->data, subject_at},
        .subject = {storage->data + subject_at, line_at - subject_at},
        .line = {storage->data + line_at, text_at - line_at},
        .text = {storage->data + text_at, storage->len - text_at},
        .severity = alert->severity,
        .resolved = sleet_alert_is_resolved(alert),
        .alerts = alert,
        .alert_count = 1,
    };
}
