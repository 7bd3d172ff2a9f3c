/* Shows the bytes of a Kafka record as JSON, whatever they hold. */
#ifndef SLEET_CLI_RECORD_VIEW_H
#define SLEET_CLI_RECORD_VIEW_H

#include <sleet/config.h>

typedef struct cli_record_view cli_record_view;

/* `format` is the topic's if that is known to be Avro, else NULL. It must outlive the result. */
cli_record_view *cli_record_view_new(const sleet_config *format, bool forward_topic, sleet_error *err);
void cli_record_view_free(cli_record_view *view);

/* Appends the members "value" and "format". Fails only for want of the registry. */
bool cli_view_value(cli_record_view *view, sleet_str value, sleet_buf *json, sleet_error *err);

/* Appends null, a string, or {"hex": ...} for bytes that are not text. */
void cli_view_bytes(sleet_str bytes, sleet_buf *json);

/* Appends the same JSON as one line, with every character that could steer a terminal escaped. */
void cli_view_line(sleet_str json, sleet_buf *line);

#endif
