#include <stdatomic.h>

#include "api/call.h"
#include "report/report.h"

/* A report stays in memory until its client has taken it. */
#define UNSENT_BYTES_MAX (64 << 20)

bool sleet_get_report(struct call *call)
{
    const char *format = sleet_parameter(call, "format").data;
    const sleet_report_request request = {
        .format = format ? format : "json",
        .table = sleet_parameter(call, "table").data,
        .timezone = sleet_parameter(call, "timezone").data,
        .from = sleet_parameter(call, "from").data,
        .to = sleet_parameter(call, "to").data,
        .device = sleet_parameter(call, "deviceId").data,
        .location = sleet_parameter(call, "location").data,
        .bounded = true,
    };
    sleet_exchange *exchange = call->exchange;
    if (exchange->unsent_bytes > UNSENT_BYTES_MAX || atomic_exchange(&call->api->reporting, true))
        return sleet_fail(&call->err, SLEET_ERR_RETRY, "this replica is busy with another report");
    bool ok =
        sleet_report_stored(call->api->topology, &request, call->out, &exchange->content_type, &call->err);
    call->api->reporting = false;
    if (ok && strcmp(request.format, "csv") == 0)
        sleet_exchange_add_header(exchange, "Content-Disposition", "attachment; filename=\"report.csv\"");
    return ok;
}
