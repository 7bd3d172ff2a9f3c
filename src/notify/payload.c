#include "notify/payload.h"

#include <ctype.h>
#include <math.h>

#include <openssl/evp.h>

#include "base/text.h"

#define ELLIPSIS "..."

bool sleet_is_address(const char *text)
{
    const char *at = strchr(text, '@');
    return at && at != text && at[1] && !strchr(at + 1, '@') && !strpbrk(text, " \t\r\n,;<>");
}

bool sleet_check_from_address(const char *from, const sleet_config *entry, sleet_error *err)
{
    return sleet_is_address(from) ||
           sleet_config_fail(sleet_config_get(entry, "from"), err, "from is not " SLEET_ADDRESS_FORM);
}

bool sleet_is_identifier(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-' && *at != '_')
            return false;
    return *text != '\0';
}

void sleet_append_cut(sleet_buf *out, sleet_str text, size_t max_bytes)
{
    if (text.len <= max_bytes) {
        sleet_buf_append(out, text.data, text.len);
        return;
    }
    sleet_buf_append(out, text.data, cut_to(text, max_bytes - strlen(ELLIPSIS)).len);
    sleet_buf_append_text(out, ELLIPSIS);
}

void sleet_append_letter(sleet_buf *out, const sleet_notice *notice)
{
    sleet_buf_append(out, notice->subject.data, notice->subject.len);
    sleet_buf_append_text(out, "\n\n");
    sleet_buf_append(out, notice->text.data, notice->text.len);
}

void sleet_add_string(sleet_buf *json, const char *before, sleet_str text)
{
    sleet_buf_append_text(json, before);
    sleet_json_write_string(json, text);
}

void sleet_add_cut(sleet_buf *json, const char *before, sleet_str text, size_t max_bytes)
{
    sleet_buf cut = {0};
    sleet_append_cut(&cut, text, max_bytes);
    sleet_add_string(json, before, sleet_buf_str(&cut));
    sleet_buf_free(&cut);
}

void sleet_add_line(sleet_buf *json, const char *before, sleet_str text, size_t max_bytes)
{
    sleet_buf line = {0};
    sleet_append_line(&line, text, SIZE_MAX);
    sleet_add_cut(json, before, sleet_buf_str(&line), max_bytes);
    sleet_buf_free(&line);
}

void sleet_add_letter(sleet_buf *json, const char *before, const sleet_notice *notice)
{
    sleet_buf letter = {0};
    sleet_append_letter(&letter, notice);
    sleet_add_string(json, before, sleet_buf_str(&letter));
    sleet_buf_free(&letter);
}

void sleet_add_alert(sleet_buf *json, const char *before, const sleet_alert *alert)
{
    sleet_buf_append_text(json, before);
    sleet_add_cut(json, "{\"alertId\":", alert->id, SLEET_ALERT_TEXT_BYTES_MAX);
    sleet_add_cut(json, ",\"incidentId\":", alert->incident, SLEET_ALERT_TEXT_BYTES_MAX);
    sleet_add_cut(json, ",\"type\":", alert->type, SLEET_ALERT_TEXT_BYTES_MAX);
    sleet_add_cut(json, ",\"status\":", alert->status, SLEET_ALERT_TEXT_BYTES_MAX);
    sleet_add_cut(json, ",\"severity\":", alert->severity, SLEET_ALERT_TEXT_BYTES_MAX);
    sleet_add_cut(json, ",\"deviceId\":", alert->device, SLEET_ALERT_TEXT_BYTES_MAX);
    sleet_add_cut(json, ",\"location\":", alert->location, SLEET_ALERT_TEXT_BYTES_MAX);
    sleet_add_cut(json, ",\"message\":", alert->message, SLEET_ALERT_TEXT_BYTES_MAX);
    sleet_buf_append_text(json, ",\"temperature\":");
    sleet_json_write_f64(json, alert->temperature);
    sleet_buf_append_text(json, ",\"threshold\":");
    sleet_json_write_f64(json, alert->threshold);
    if (isnan(alert->triggered_at_ms))
        sleet_buf_append_text(json, ",\"triggeredAt\":null");
    else
        sleet_buf_printf(json, ",\"triggeredAt\":%.0f", alert->triggered_at_ms);
    sleet_buf_printf(json, ",\"late\":%s}", alert->late ? "true" : "false");
}

sleet_str sleet_string_at(sleet_str json, const char *source, sleet_buf *storage)
{
    sleet_json_reader *reader = sleet_json_reader_new(&source, 1);
    sleet_json_value value;
    sleet_error unreadable;
    storage->len = 0;
    if (sleet_json_read(reader, json, &value, &unreadable) && value.kind == SLEET_JSON_STRING)
        sleet_buf_append(storage, value.text.data, value.text.len);
    sleet_json_reader_free(reader);
    return (sleet_str){sleet_buf_text(storage), storage->len};
}

bool sleet_mentions(sleet_str text, const char *part)
{
    return text.len > 0 && memmem(text.data, text.len, part, strlen(part));
}

void sleet_append_base64(sleet_buf *out, sleet_str bytes)
{
    char *end = sleet_buf_reserve(out, (bytes.len + 2) / 3 * 4 + 1);
    out->len +=
        (size_t)EVP_EncodeBlock((unsigned char *)end, (const unsigned char *)bytes.data, (int)bytes.len);
}
