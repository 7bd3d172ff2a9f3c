#include "delivery/sender.h"

#include <stdlib.h>

#define RESPONSE_BYTES_MAX 16384

struct slot {
    sleet_request request;
    sleet_message *message; /* NULL when idle. */
    sleet_buf response;
};

struct sleet_sender {
    sleet_endpoint endpoint;
    CURLM *multi;
    struct slot *slots;
    size_t in_flight;
};

void sleet_request_header(sleet_request *request, const char *format, ...)
{
    sleet_buf line = {0};
    va_list arguments;
    va_start(arguments, format);
    sleet_buf_vprintf(&line, format, arguments);
    va_end(arguments);
    request->headers = curl_slist_append(request->headers, sleet_buf_text(&line));
    if (!request->headers)
        abort();
    sleet_buf_free(&line);
}

/* Taking less than was offered ends the transfer. */
static size_t keep_response(const char *bytes, size_t size, size_t count, void *context)
{
    sleet_buf *response = context;
    size_t room = RESPONSE_BYTES_MAX - response->len;
    size_t taken = size * count < room ? size * count : room;
    sleet_buf_append(response, bytes, taken);
    return taken;
}

static bool open_slot(struct slot *slot, int64_t timeout_ms)
{
    CURL *handle = slot->request.handle = curl_easy_init();
    if (!handle)
        return false;
    curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 0L);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "sleet/" SLEET_VERSION);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L); /* Never wait for a stuck name lookup. */
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_response);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &slot->response);
    return curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https") == CURLE_OK;
}

sleet_sender *sleet_sender_new(const sleet_endpoint *endpoint, sleet_error *err)
{
    sleet_sender *sender = sleet_alloc(1, sizeof *sender);
    sender->endpoint = *endpoint;
    sender->slots = sleet_alloc(endpoint->concurrency, sizeof *sender->slots);
    sender->multi = curl_multi_init();

    bool ready = sender->multi && curl_multi_setopt(sender->multi, CURLMOPT_MAXCONNECTS,
                                                    (long)endpoint->concurrency) == CURLM_OK;
    for (size_t i = 0; ready && i < endpoint->concurrency; i++)
        ready = open_slot(&sender->slots[i], endpoint->timeout_ms);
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
    for (size_t i = 0; i < sender->endpoint.concurrency; i++) {
        struct slot *slot = &sender->slots[i];
        if (slot->message)
            curl_multi_remove_handle(sender->multi, slot->request.handle);
        curl_easy_cleanup(slot->request.handle);
        curl_slist_free_all(slot->request.headers);
        sleet_buf_free(&slot->request.url);
        sleet_buf_free(&slot->request.storage);
        sleet_buf_free(&slot->response);
    }
    curl_multi_cleanup(sender->multi);
    free(sender->slots);
    free(sender);
}

size_t sleet_sender_in_flight(const sleet_sender *sender)
{
    return sender->in_flight;
}

static void begin(sleet_sender *sender, struct slot *slot)
{
    sleet_request *request = &slot->request;
    curl_slist_free_all(request->headers);
    request->headers = NULL;
    request->url.len = request->storage.len = slot->response.len = 0;
    request->body = sleet_buf_str(&slot->message->body);
    request->preliminary = false;
    sender->endpoint.prepare(sender->endpoint.context, slot->message, request);

    curl_easy_setopt(request->handle, CURLOPT_URL, sleet_buf_text(&request->url));
    curl_easy_setopt(request->handle, CURLOPT_HTTPHEADER, request->headers);
    curl_easy_setopt(request->handle, CURLOPT_POSTFIELDSIZE, (long)request->body.len);
    curl_easy_setopt(request->handle, CURLOPT_POSTFIELDS, request->body.data);
    if (!request->body.data)
        curl_easy_setopt(request->handle, CURLOPT_HTTPGET, 1L);
    /* Only a lack of memory fails this. */
    if (curl_multi_add_handle(sender->multi, request->handle) != CURLM_OK)
        abort();
}

void sleet_sender_post(sleet_sender *sender, sleet_message *message)
{
    struct slot *slot = sender->slots;
    while (slot->message)
        slot++;
    slot->message = message;
    sender->in_flight++;
    begin(sender, slot);
}

void sleet_sender_wait(sleet_sender *sender, int wake_fd, int timeout_ms)
{
    struct curl_waitfd wake = {.fd = wake_fd, .events = CURL_WAIT_POLLIN};
    int running = 0;
    curl_multi_poll(sender->multi, &wake, wake_fd >= 0, timeout_ms, NULL);
    curl_multi_perform(sender->multi, &running);
}

static sleet_outcome conclude(const sleet_sender *sender, const struct slot *slot, CURLcode error)
{
    CURL *handle = slot->request.handle;
    long status = 0;
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after_s);
    const sleet_response response = {
        .error = error,
        .status = status >= 200 ? status : 0,
        .retry_after_s = retry_after_s,
        .body = sleet_buf_str(&slot->response),
        .handle = handle,
        .preliminary = slot->request.preliminary,
    };
    sleet_outcome outcome = sleet_outcome_of(&response);
    if (response.status && sender->endpoint.judge)
        sender->endpoint.judge(sender->endpoint.context, &response, &outcome);
    curl_multi_remove_handle(sender->multi, handle);
    return outcome;
}

sleet_message *sleet_sender_finished(sleet_sender *sender, sleet_outcome *outcome)
{
    int left = 0;
    for (const CURLMsg *done; (done = curl_multi_info_read(sender->multi, &left));) {
        struct slot *slot = sender->slots;
        while (slot->request.handle != done->easy_handle)
            slot++;
        *outcome = conclude(sender, slot, done->data.result);
        if (slot->request.preliminary && outcome->verdict == SLEET_ACCEPTED) {
            begin(sender, slot);
            continue;
        }
        sleet_message *message = slot->message;
        slot->message = NULL;
        sender->in_flight--;
        return message;
    }
    return NULL;
}
