/* Turns a record that an http_sink bolt published back into a request. For one thread. */
#ifndef SLEET_DELIVERY_STORED_REQUEST_H
#define SLEET_DELIVERY_STORED_REQUEST_H

#include "components/http_sink.h"
#include "delivery/sender.h"

typedef struct sleet_request_reader sleet_request_reader;

sleet_request_reader *sleet_request_reader_new(const sleet_http_sink_config *config);
void sleet_request_reader_free(sleet_request_reader *reader);

/* Fails with a reject. The id is valid until the reader's next call. */
bool sleet_request_check(sleet_request_reader *reader, sleet_str record, sleet_str *id, sleet_error *err);

/* For a record that passed the check. Adds what is never stored. */
void sleet_request_restore(sleet_request_reader *reader, sleet_str record, sleet_request *request);

#endif
