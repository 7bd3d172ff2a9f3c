#include "notify/sender.h"

#include <stdlib.h>

#define RESPONSE_BYTES_MAX 16384

struct request {
    CURL *handle;
    sleet_message *message; /* NULL when idle. */
    sleet_buf response;
};

struct sleet_sender {
    const sleet_channel_settings *settings;
    CURLM *multi;
    struct curl_slist *headers;
    struct request requests[SLEET_REQUESTS_MAX];
    size_t in_flight;
};

/* Taking less than was offered ends the transfer. */
static size_t keep_response(const char *bytes, size_t size, size_t count, void *context)
{
    sleet_buf *response = context;
    size_t room = RESPONSE_BYTES_MAX - response->len;
    size_t taken = size * count < room ? size * count : room;
    sleet_buf_append(response, bytes, taken);
    return taken;
}

static bool open_request(const sleet_sender *sender, struct request *request)
{
    const sleet_channel_settings *settings = sender->settings;
    CURL *handle = request->handle = curl_easy_init();
    if (!handle)
        return false;

    sleet_buf url = {0};
    sleet_buf_append_text(&url, settings->base_url);
    while (url.data[url.len - 1] == '/')
        url.len--;
    settings->service->prepare(settings, &url, handle);
    CURLcode result = curl_easy_setopt(handle, CURLOPT_URL, sleet_buf_text(&url));
    sleet_buf_free(&url);

    curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 0L);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, sender->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "sleet/" SLEET_VERSION);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)settings->timeout_ms);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L); /* Never wait for a stuck name lookup. */
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_response);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &request->response);
    return result == CURLE_OK && curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https") == CURLE_OK;
}

sleet_sender *sleet_sender_new(const sleet_channel_settings *settings, sleet_error *err)
{
    sleet_sender *sender = sleet_alloc(1, sizeof *sender);
    char *content_type = sleet_format("Content-Type: %s", settings->service->content_type);
    sender->settings = settings;
    sender->multi = curl_multi_init();
    sender->headers = curl_slist_append(NULL, content_type);
    free(content_type);

    bool ready = sender->multi && sender->headers &&
                 curl_multi_setopt(sender->multi, CURLMOPT_MAXCONNECTS, (long)SLEET_REQUESTS_MAX) == CURLM_OK;
    for (size_t i = 0; ready && i < SLEET_REQUESTS_MAX; i++)
        ready = open_request(sender, &sender->requests[i]);
    if (ready)
        return sender;
    sleet_sender_free(sender);
    sleet_fail(err, SLEET_ERR_FATAL, "cannot set up libcurl");
    return NULL;
}

void sleet_sender_free(sleet_sender *sender)
{
    if (!sender)
        return;
    for (size_t i = 0; i < SLEET_REQUESTS_MAX; i++) {
        struct request *request = &sender->requests[i];
        if (request->message)
            curl_multi_remove_handle(sender->multi, request->handle);
        curl_easy_cleanup(request->handle);
        sleet_buf_free(&request->response);
    }
    curl_multi_cleanup(sender->multi);
    curl_slist_free_all(sender->headers);
    free(sender);
}

size_t sleet_sender_in_flight(const sleet_sender *sender)
{
    return sender->in_flight;
}

void sleet_sender_post(sleet_sender *sender, sleet_message *message)
{
    struct request *request = sender->requests;
    while (request->message)
        request++;
    request->message = message;
    request->response.len = 0;
    curl_easy_setopt(request->handle, CURLOPT_POSTFIELDSIZE, (long)message->body.len);
    curl_easy_setopt(request->handle, CURLOPT_POSTFIELDS, message->body.data);
    /* Only a lack of memory fails this. */
    if (curl_multi_add_handle(sender->multi, request->handle) != CURLM_OK)
        abort();
    sender->in_flight++;
}

void sleet_sender_wait(sleet_sender *sender, int wake_fd, int timeout_ms)
{
    struct curl_waitfd wake = {.fd = wake_fd, .events = CURL_WAIT_POLLIN};
    int running = 0;
    curl_multi_poll(sender->multi, &wake, wake_fd >= 0, timeout_ms, NULL);
    curl_multi_perform(sender->multi, &running);
}

sleet_message *sleet_sender_finished(sleet_sender *sender, sleet_outcome *outcome)
{
    int left = 0;
    const CURLMsg *done = curl_multi_info_read(sender->multi, &left);
    if (!done)
        return NULL;
    struct request *request = sender->requests;
    while (request->handle != done->easy_handle)
        request++;

    long status = 0;
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(request->handle, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(request->handle, CURLINFO_RETRY_AFTER, &retry_after_s);
    const sleet_response response = {
        .error = done->data.result,
        .status = status >= 200 ? status : 0,
        .retry_after_s = retry_after_s,
        .body = sleet_buf_str(&request->response),
    };
    *outcome = sleet_outcome_of(sender->settings, &response);

    sleet_message *message = request->message;
    curl_multi_remove_handle(sender->multi, request->handle);
    request->message = NULL;
    sender->in_flight--;
    return message;
}
