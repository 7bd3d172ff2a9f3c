/* The REST API, its WebSocket and the dashboard's files. schemas/openapi.yaml describes them. */
#ifndef SLEET_API_API_H
#define SLEET_API_API_H

#include "http/exchange.h"
#include "runtime/runtime.h"

typedef struct sleet_api sleet_api;

/* Checks the topology's `api` section. */
bool sleet_api_check(const sleet_topology *topology, sleet_error *err);

/* Both arguments must outlive the result. */
sleet_api *sleet_api_new(const sleet_topology *topology, sleet_runtime *runtime, sleet_error *err);

/* No answer may be under way. */
void sleet_api_free(sleet_api *api);

/* Answers any request, on any thread. */
void sleet_api_answer(sleet_api *api, sleet_exchange *exchange);

/* For pages that need no token: whether a browser asks on behalf of another site. */
bool sleet_api_is_foreign_browser(const sleet_exchange *exchange);

#endif
