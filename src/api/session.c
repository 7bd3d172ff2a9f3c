/* How a browser logs in. Nothing is stored: the cookie proves itself to any replica. */
#include "api/call.h"
#include "base/clock.h"
#include "codec/members.h"

/* Without a right, it removes the cookie. */
static void set_cookie(struct call *call, enum right right)
{
    sleet_buf cookie = {0};
    sleet_buf_append_text(&cookie, SESSION_COOKIE "=");
    if (right)
        sleet_access_sign(&call->api->access, right, sleet_wall_ms() + (int64_t)SESSION_SECONDS * 1000,
                          &cookie);
    const char *origin = sleet_exchange_header(call->exchange, "Origin");
    sleet_buf_printf(&cookie, "; Max-Age=%d; Path=/; HttpOnly; SameSite=Lax%s", right ? SESSION_SECONDS : 0,
                     origin && strncmp(origin, "https:", strlen("https:")) == 0 ? "; Secure" : "");
    sleet_exchange_add_header(call->exchange, "Set-Cookie", sleet_buf_text(&cookie));
    sleet_buf_free(&cookie);
}

bool sleet_get_session(struct call *call)
{
    put_open(call->out, NULL, "{");
    put_bool(call->out, "mayAct", call->right == RIGHT_ACT);
    put_bool(call->out, "usesTokens", access_uses_tokens(&call->api->access));
    put_end(call->out, "}");
    return true;
}

bool sleet_log_in(struct call *call)
{
    static const char *const names[] = {"token", NULL};
    const char *token = "";
    sleet_arena storage = {0};
    bool ok = sleet_read_body(call, names, &token, &storage);
    call->right = sleet_access_of_token(&call->api->access, sleet_str_of(token));
    sleet_arena_free(&storage);
    if (!ok || !call->right)
        return ok && sleet_refuse_stranger(call);
    set_cookie(call, call->right);
    return sleet_get_session(call);
}

bool sleet_log_out(struct call *call)
{
    set_cookie(call, RIGHT_NONE);
    return true;
}
