#include "base/url.h"

#include <stdlib.h>
#include <strings.h>

#include <curl/curl.h>

bool sleet_is_http_url(const char *text)
{
    CURLU *url = curl_url();
    /* libcurl would skip a third slash, and take what follows for the host. */
    bool valid = (strncasecmp(text, "https://", 8) == 0 || strncasecmp(text, "http://", 7) == 0) &&
                 strchr(text, '/')[2] != '/' && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    curl_url_cleanup(url);
    return valid;
}

void sleet_append_percent_encoded(sleet_buf *out, sleet_str text)
{
    /* libcurl would take a length of 0 to mean a C string. */
    if (text.len == 0)
        return;
    char *encoded = curl_easy_escape(NULL, text.data, (int)text.len);
    if (!encoded)
        abort();
    sleet_buf_append_text(out, encoded);
    curl_free(encoded);
}
