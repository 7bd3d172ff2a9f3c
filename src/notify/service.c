#include "notify/service.h"

#define REQUESTS_IN_FLIGHT 8

const sleet_service *const sleet_services[] = {
    &sleet_sendgrid_service, &sleet_ses_service,       &sleet_twilio_service,  &sleet_fcm_service,
    &sleet_slack_service,    &sleet_pagerduty_service, &sleet_webhook_service, NULL,
};

static void prepare(const void *context, const sleet_message *message, sleet_request *request)
{
    const sleet_channel_settings *settings = context;
    if (settings->base_url) {
        sleet_buf_append_text(&request->url, settings->base_url);
        while (request->url.data[request->url.len - 1] == '/')
            request->url.len--;
    }
    settings->service->prepare(settings, message, request);
    if (!request->preliminary)
        sleet_request_header(request, "Content-Type: %s", settings->service->content_type);
}

sleet_endpoint sleet_service_endpoint(const sleet_channel_settings *settings)
{
    return (sleet_endpoint){
        .context = settings,
        .timeout_ms = settings->timeout_ms,
        .concurrency = REQUESTS_IN_FLIGHT,
        .prepare = prepare,
        .judge = settings->service->judge,
    };
}
