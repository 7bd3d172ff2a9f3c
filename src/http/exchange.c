#include "http/exchange.h"

#include <microhttpd.h>
#include <stdlib.h>

const char *sleet_exchange_header(const sleet_exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *sleet_exchange_cookie(const sleet_exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND, name);
}

void sleet_exchange_add_header(sleet_exchange *exchange, const char *name, const char *value)
{
    sleet_buf_printf(&exchange->headers, "%s%c%s%c", name, 0, value, 0);
}

sleet_str sleet_http_decode(sleet_str encoded)
{
    char *text = sleet_format("%.*s", (int)encoded.len, encoded.data);
    return (sleet_str){text, MHD_http_unescape(text)};
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    const sleet_http_parameter parameter = {sleet_http_decode(sleet_str_of(name)),
                                            sleet_http_decode(sleet_str_of(value ? value : ""))};
    sleet_buf_append(context, &parameter, sizeof parameter);
    return MHD_YES;
}

void sleet_exchange_read_query(sleet_exchange *exchange)
{
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                              &exchange->parameters);
}

void sleet_exchange_release(sleet_exchange *exchange)
{
    const sleet_http_parameter *parameters = (const sleet_http_parameter *)exchange->parameters.data;
    for (size_t i = 0; i < exchange->parameters.len / sizeof *parameters; i++) {
        free((char *)parameters[i].name.data);
        free((char *)parameters[i].value.data);
    }
    sleet_buf_free(&exchange->parameters);
    sleet_buf_free(&exchange->body);
    sleet_buf_free(&exchange->answer);
    sleet_buf_free(&exchange->headers);
    *exchange = (sleet_exchange){0};
}
