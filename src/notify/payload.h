/* What the services share in checking settings, writing requests and reading responses. */
#ifndef SLEET_NOTIFY_PAYLOAD_H
#define SLEET_NOTIFY_PAYLOAD_H

#include <sleet/config.h>

#include "notify/notice.h"

/* The longest line of an email. */
#define SLEET_SUBJECT_BYTES_MAX 998
#define SLEET_ADDRESS_FORM "an email address such as ops@example.com"

bool sleet_is_address(const char *text);
bool sleet_check_from_address(const char *from, const sleet_config *entry, sleet_error *err);

/* Letters, digits, '-' and '_', which are safe in a URL and a header. */
bool sleet_is_identifier(const char *text);

/* Appends `max_bytes` at most. Longer text is cut between two characters, and ends in "...". */
void sleet_append_cut(sleet_buf *out, sleet_str text, size_t max_bytes);

/* Appends the subject, a blank line and the text. */
void sleet_append_letter(sleet_buf *out, const sleet_notice *notice);

/* Each appends `before` as it is, then a JSON string. A line has no line breaks or control characters. */
void sleet_add_string(sleet_buf *json, const char *before, sleet_str text);
void sleet_add_cut(sleet_buf *json, const char *before, sleet_str text, size_t max_bytes);
void sleet_add_line(sleet_buf *json, const char *before, sleet_str text, size_t max_bytes);
void sleet_add_letter(sleet_buf *json, const char *before, const sleet_notice *notice);

/* Appends `before`, then an object with the fields of the alerts topic. */
void sleet_add_alert(sleet_buf *json, const char *before, const sleet_alert *alert);

/* The string that a name or JSON pointer leads to, or an empty one. It replaces the contents of `storage`,
 * and is zero-terminated. */
sleet_str sleet_string_at(sleet_str json, const char *source, sleet_buf *storage);

bool sleet_mentions(sleet_str text, const char *part);

/* With padding and no line breaks. */
void sleet_append_base64(sleet_buf *out, sleet_str bytes);

#endif
