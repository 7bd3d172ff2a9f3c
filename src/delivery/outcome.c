#include "delivery/outcome.h"

#include <stdio.h>

#include "base/log.h"

/* One absurd header must not silence a channel for days. */
#define RETRY_AFTER_S_MAX 3600
#define SECRET_PIECE_BYTES 6

static sleet_verdict verdict_of_status(long status)
{
    switch (status) {
    case 408:
        return SLEET_FAILED;
    case 429:
        return SLEET_UNAVAILABLE;
    /* These speak of the credentials, the account or the URL, which all messages share. */
    case 401:
    case 402:
    case 403:
    case 404:
    case 405:
    case 407:
    case 410:
        return SLEET_MISCONFIGURED;
    default:
        if (status >= 500)
            return SLEET_FAILED;
        return status < 400 ? SLEET_MISCONFIGURED : SLEET_REFUSED;
    }
}

/* Masks pieces too, since an echo of the secret may be cut short or partly escaped. */
static void mask_secret(sleet_buf *text, const char *secret)
{
    size_t secret_len = strlen(secret);
    size_t piece = secret_len < SECRET_PIECE_BYTES ? secret_len : SECRET_PIECE_BYTES;
    size_t masked_until = 0;
    for (size_t at = 0; at < text->len; at++) {
        if (text->len - at >= piece && memmem(secret, secret_len, text->data + at, piece))
            masked_until = at + piece;
        if (at < masked_until)
            text->data[at] = '*';
    }
}

sleet_outcome sleet_outcome_of(const sleet_response *response)
{
    /* The status decides even if the body then broke off: sending again would repeat the message. */
    sleet_outcome outcome = {.verdict = SLEET_ACCEPTED};
    if (response->status >= 200 && response->status < 300)
        return outcome;

    if (response->status == 0) {
        bool unreachable =
            response->error == CURLE_COULDNT_CONNECT || response->error == CURLE_COULDNT_RESOLVE_HOST ||
            response->error == CURLE_COULDNT_RESOLVE_PROXY || response->error == CURLE_SSL_CONNECT_ERROR ||
            response->error == CURLE_PEER_FAILED_VERIFICATION;
        outcome.verdict = unreachable ? SLEET_UNAVAILABLE : SLEET_FAILED;
        snprintf(outcome.cause, sizeof outcome.cause, "%s", curl_easy_strerror(response->error));
        return outcome;
    }

    outcome.verdict = verdict_of_status(response->status);
    snprintf(outcome.cause, sizeof outcome.cause, "HTTP %ld", response->status);
    if (response->retry_after_s > 0)
        outcome.retry_after_ms = 1000 * (response->retry_after_s < RETRY_AFTER_S_MAX ? response->retry_after_s
                                                                                     : RETRY_AFTER_S_MAX);
    return outcome;
}

void sleet_outcome_quote(sleet_outcome *outcome, sleet_str words, const char *secret)
{
    if (words.len == 0)
        return;
    sleet_buf masked = {0};
    sleet_buf_append(&masked, words.data, words.len);
    if (secret)
        mask_secret(&masked, secret);
    size_t used = strlen(outcome->cause);
    snprintf(outcome->cause + used, sizeof outcome->cause - used, "%s%s", used ? ": " : "",
             sleet_buf_text(&masked));
    sleet_make_printable(outcome->cause);
    sleet_buf_free(&masked);
}

void sleet_outcome_blame_settings(sleet_outcome *outcome)
{
    if (outcome->verdict == SLEET_REFUSED)
        outcome->verdict = SLEET_MISCONFIGURED;
}
