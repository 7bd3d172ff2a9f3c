/* TLS on a connected, blocking socket. It uses OpenSSL directly: hiredis is often built without TLS, and its
 * own checks no host name. A refused certificate, ours or the server's, is SLEET_ERR_CONFIG. */
#ifndef SLEET_REDIS_TLS_H
#define SLEET_REDIS_TLS_H

#include <openssl/ssl.h>

#include "redis/url.h"

/* Reads the URL's files anew, and verifies that the server's certificate names `host`. For SSL_free. */
SSL *sleet_tls_connect(const sleet_redis_url *url, int fd, const char *host, sleet_error *err);

/* Whether the URL's certificates and key can be used. */
bool sleet_tls_check(const sleet_redis_url *url, sleet_error *err);

bool sleet_tls_write(SSL *tls, sleet_str bytes, sleet_error *err);

/* Waits for at least one byte. Returns 0 on failure. */
size_t sleet_tls_read(SSL *tls, char *bytes, size_t most, sleet_error *err);

#endif
