#ifndef SLEET_BASE_URL_H
#define SLEET_BASE_URL_H

#include <sleet/buffer.h>

/* Whether it is a well-formed http:// or https:// URL. */
bool sleet_is_http_url(const char *text);

/* Percent-encodes all but letters, digits and "-._~", which suits any part of a URL or a form. */
void sleet_append_percent_encoded(sleet_buf *out, sleet_str text);

#endif
