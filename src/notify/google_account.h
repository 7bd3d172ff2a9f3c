/* A Google service account: its key file, and the access token that a signed JWT is exchanged for. For one
 * thread at a time. */
#ifndef SLEET_NOTIFY_GOOGLE_ACCOUNT_H
#define SLEET_NOTIFY_GOOGLE_ACCOUNT_H

#include "delivery/sender.h"

typedef struct sleet_google_account sleet_google_account;

/* Errors never quote the file, nor its path, in whose place the key itself may have been given. */
sleet_google_account *sleet_google_account_load(const char *path, sleet_error *err);
void sleet_google_account_free(sleet_google_account *account);

/* Safe in a URL. */
const char *sleet_google_project(const sleet_google_account *account);

/* Adds the token to the request. Without a valid one, turns it into the preliminary request for one. */
void sleet_google_authorise(sleet_google_account *account, sleet_request *request);

/* Takes the response to that preliminary request. */
void sleet_google_take_token(sleet_google_account *account, const sleet_response *response,
                             sleet_outcome *outcome);

void sleet_google_drop_token(sleet_google_account *account);

#endif
