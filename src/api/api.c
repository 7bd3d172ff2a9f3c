/* Admits a request, finds its endpoint or file, and words its failure. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/call.h"
#include "api/login_page.h"
#include "base/hash.h"
#include "dashboard/files.h"
#include "http/server.h"

#define REDIS_PATIENCE_MS 2000
#define API_PREFIX "/api/"
#define JSON "application/json"

#define NO_FRAMES "; base-uri 'none'; frame-ancestors 'none'"
#define FILE_POLICY "default-src 'self'; img-src 'self' data:; form-action 'self'" NO_FRAMES
#define API_POLICY "default-src 'none'; style-src 'unsafe-inline'; form-action 'none'" NO_FRAMES

static const char description[] =
#include "openapi.inc"
    ;

static bool get_description(struct call *call)
{
    call->exchange->content_type = "application/yaml";
    sleet_buf_append_text(call->out, description);
    return true;
}

static const struct route {
    const char *method;
    const char *path; /* After API_PREFIX. A star is one segment. */
    enum right right;
    int status;
    const char *parameters;
    endpoint *members; /* One of these two. */
    endpoint *whole;
} routes[] = {
    {"GET", "overview", RIGHT_READ, 200, "", .members = sleet_get_overview},
    {"GET", "devices", RIGHT_READ, 200, "status, location, search, limit, cursor",
     .members = sleet_list_devices},
    {"GET", "devices/*", RIGHT_READ, 200, "id", .members = sleet_get_device},
    {"GET", "devices/*/history", RIGHT_READ, 200, "id, from, to", .members = sleet_get_history},
    {"GET", "incidents", RIGHT_READ, 200,
     "status, deviceId, location, type, severity, acknowledged, from, to, limit, cursor",
     .members = sleet_list_incidents},
    {"POST", "acknowledgements", RIGHT_ACT, 200, "", .members = sleet_acknowledge},
    {"GET", "silences", RIGHT_READ, 200, "deviceId, location, limit, cursor", .members = sleet_list_silences},
    {"POST", "silences", RIGHT_ACT, 201, "", .members = sleet_create_silence},
    {"DELETE", "silences/*", RIGHT_ACT, 204, "", .members = sleet_delete_silence},
    {"GET", "reports", RIGHT_READ, 200, "format, table, deviceId, location, from, to, timezone",
     .whole = sleet_get_report},
    {"GET", "topology", RIGHT_READ, 200, "", .members = sleet_get_topology},
    {"GET", "live", RIGHT_READ, 101, "topics", .whole = sleet_follow_changes},
    {"GET", "session", RIGHT_READ, 200, "", .whole = sleet_get_session},
    {"POST", "session", RIGHT_NONE, 200, "", .whole = sleet_log_in},
    {"DELETE", "session", RIGHT_READ, 204, "", .whole = sleet_log_out},
    {"GET", "openapi.yaml", RIGHT_READ, 200, "", .whole = get_description},
};

static bool refuse(struct call *call, int status, const char *message)
{
    call->refusal = status;
    return sleet_fail(&call->err, SLEET_ERR_CONFIG, "%s", message);
}

bool sleet_refuse_stranger(struct call *call)
{
    sleet_exchange_add_header(call->exchange, "WWW-Authenticate", "Bearer");
    return refuse(call, 401,
                  access_uses_tokens(&call->api->access)
                      ? "a valid token is needed"
                      : "no token is configured: set api.read_token or api.act_token in the topology file");
}

static bool fits(const char *pattern, const char *path, sleet_str *variable)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(pattern, path) == 0;
    size_t before = (size_t)(star - pattern);
    if (strncmp(pattern, path, before) != 0)
        return false;
    *variable = (sleet_str){path + before, strcspn(path + before, "/")};
    return variable->len && strcmp(star + 1, variable->data + variable->len) == 0;
}

/* Without one, `allowed` gets the methods that the path does take. */
static const struct route *find_route(struct call *call, sleet_buf *allowed)
{
    for (const struct route *route = routes; route < routes + SLEET_COUNT(routes); route++) {
        sleet_str variable = {"", 0};
        if (!fits(route->path, call->exchange->path + strlen(API_PREFIX), &variable))
            continue;
        if (strcmp(route->method, call->exchange->method) == 0) {
            call->id = sleet_http_decode(variable);
            return route;
        }
        sleet_buf_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
    }
    return NULL;
}

static bool refuse_unknown(struct call *call, const char *allowed)
{
    if (!call->right)
        return sleet_refuse_stranger(call);
    if (!*allowed)
        return refuse(call, 404, "there is nothing at this address");
    sleet_exchange_add_header(call->exchange, "Allow", allowed);
    return refuse(call, 405, "this address does not take that method");
}

/* No form can send JSON, and no other site's script can without leave, which is never given. */
static bool check_body(struct call *call)
{
    const char *type = sleet_exchange_header(call->exchange, "Content-Type");
    if (call->exchange->body_too_long)
        return refuse(call, 413, "the body is longer than 16 KB");
    return strcmp(call->exchange->method, "POST") != 0 ||
           (type && strcspn(type, "; ") == strlen(JSON) && strncasecmp(type, JSON, strlen(JSON)) == 0) ||
           refuse(call, 415, "the Content-Type must be " JSON);
}

static bool follow_route(struct call *call, const struct route *route)
{
    if (call->right < route->right)
        return call->right ? refuse(call, 403, "this token may read, but not act")
                           : sleet_refuse_stranger(call);
    if (!check_body(call) || !sleet_check_parameters(call, route->parameters))
        return false;
    call->exchange->status = route->status;
    call->exchange->content_type = JSON;
    bool ok = route->whole ? route->whole(call) : sleet_call_document(call, route->members, NULL);
    call->api->acts += route->right == RIGHT_ACT;
    if (route->status == 204 || route->status == 101) {
        call->exchange->content_type = NULL;
        call->out->len = 0;
    }
    return ok;
}

static bool call_endpoint(struct call *call)
{
    sleet_buf allowed = {0};
    const struct route *route = find_route(call, &allowed);
    bool ok = route ? follow_route(call, route) : refuse_unknown(call, sleet_buf_text(&allowed));
    sleet_buf_free(&allowed);
    free((char *)call->id.data);
    return ok;
}

static bool send_file(struct call *call)
{
    sleet_exchange *exchange = call->exchange;
    const sleet_http_file *file = sleet_dashboard_files;
    while (file->path && strcmp(file->path, exchange->path) != 0)
        file++;
    if (!call->right || !file->path || strcmp(exchange->method, "GET") != 0)
        return refuse_unknown(call, file->path ? "GET" : "");

    char *tag = sleet_format("\"%016" PRIx64 "\"", sleet_hash(file->body, 0));
    const char *held = sleet_exchange_header(exchange, "If-None-Match");
    exchange->status = held && strstr(held, tag) ? 304 : 200;
    exchange->content_type = file->content_type;
    sleet_buf_append(call->out, file->body.data, file->body.len);
    sleet_exchange_add_header(exchange, "ETag", tag);
    free(tag);
    return true;
}

/* A rebound name has no cookie and no token, so with tokens any name will do, such as a proxy's. */
static bool admit(struct call *call)
{
    const struct access *access = &call->api->access;
    if (sleet_is_cross_origin(call->exchange))
        return refuse(call, 403, "another site's page may not use this");
    if (!access_uses_tokens(access) && sleet_is_misdirected(call->exchange))
        return refuse(call, 403, "without a token, the host name must be localhost or a loopback address");
    call->right = sleet_access_of_request(access, call->exchange);
    return true;
}

static int status_of(const struct call *call)
{
    static const int statuses[] = {
        [SLEET_ERR_INPUT] = 404, [SLEET_ERR_RETRY] = 503, [SLEET_ERR_CONFIG] = 400, [SLEET_ERR_FATAL] = 500};
    if (call->refusal)
        return call->refusal;
    return call->err.kind == SLEET_ERR_INPUT && strcmp(call->err.reason, "over") == 0
               ? 409
               : statuses[call->err.kind];
}

void sleet_api_answer(sleet_api *api, sleet_exchange *exchange)
{
    sleet_give_way();
    struct call call = {.api = api, .exchange = exchange, .out = &exchange->answer};
    bool is_file = strncmp(exchange->path, API_PREFIX, strlen(API_PREFIX)) != 0;
    const char *policy = is_file ? FILE_POLICY : API_POLICY;
    bool ok = admit(&call) && (is_file ? send_file(&call) : call_endpoint(&call));
    if (!ok) {
        exchange->status = status_of(&call);
        exchange->answer.len = 0;
        if (is_file && exchange->status == 401 && access_uses_tokens(&api->access)) {
            exchange->content_type = "text/html; charset=utf-8";
            sleet_buf_append_text(call.out, login_page);
            policy = LOGIN_POLICY "; form-action 'none'" NO_FRAMES;
        } else {
            exchange->content_type = JSON;
            sleet_write_error(call.out, call.err.message);
        }
    }
    sleet_exchange_add_header(exchange, "Cache-Control", ok && is_file ? "private, no-cache" : "no-store");
    sleet_exchange_add_header(exchange, "Content-Security-Policy", policy);
    sleet_exchange_add_header(exchange, "Cross-Origin-Opener-Policy", "same-origin");
    sleet_exchange_add_header(exchange, "Referrer-Policy", "same-origin");
    sleet_exchange_add_header(exchange, "X-Frame-Options", "DENY");
}

/* Probes and scrapers may come under any name, and unlike browsers they state no language. */
bool sleet_api_is_foreign_browser(const sleet_exchange *exchange)
{
    return sleet_is_cross_origin(exchange) ||
           (sleet_is_misdirected(exchange) && sleet_exchange_header(exchange, "Accept-Language"));
}

bool sleet_api_check(const sleet_topology *topology, sleet_error *err)
{
    return sleet_access_load(&(struct access){0}, sleet_config_get(topology->file, "api"), err);
}

sleet_api *sleet_api_new(const sleet_topology *topology, sleet_runtime *runtime, sleet_error *err)
{
    sleet_api *api = sleet_alloc(1, sizeof *api);
    api->topology = topology;
    pthread_mutex_init(&api->desks_lock, NULL);
    pthread_cond_init(&api->desk_freed, NULL);
    pthread_mutex_init(&api->summary_lock, NULL);
    bool ok = sleet_access_load(&api->access, sleet_config_get(topology->file, "api"), err);
    for (struct desk *desk = api->desks; ok && desk < api->desks + API_DESKS; desk++) {
        desk->incidents = sleet_incidents_new(topology, REDIS_PATIENCE_MS, err);
        desk->follower =
            desk->incidents ? sleet_follower_new(topology->redis_url, topology->name, err) : NULL;
        ok = desk->follower != NULL;
    }
    api->watcher = ok ? sleet_watcher_start(topology, runtime, err) : NULL;
    if (api->watcher)
        return api;
    sleet_api_free(api);
    return NULL;
}

void sleet_api_free(sleet_api *api)
{
    if (!api)
        return;
    sleet_watcher_stop(api->watcher);
    for (struct desk *desk = api->desks; desk < api->desks + API_DESKS; desk++) {
        sleet_incidents_free(desk->incidents);
        sleet_controls_clear(&desk->controls);
        sleet_follower_free(desk->follower);
    }
    sleet_buf_free(&api->summary);
    pthread_mutex_destroy(&api->summary_lock);
    pthread_cond_destroy(&api->desk_freed);
    pthread_mutex_destroy(&api->desks_lock);
    free(api);
}
