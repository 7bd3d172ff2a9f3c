#include "redis/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

static const char *reason_of(unsigned long code)
{
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "unknown fault";
}

static bool loaded(int result, const char *what, const char *path, sleet_error *err)
{
    return result == 1 || sleet_fail(err, SLEET_ERR_CONFIG, "TLS: cannot use %s as %s: %s", path, what,
                                     reason_of(ERR_get_error()));
}

static SSL_CTX *make_context(const sleet_redis_url *url, sleet_error *err)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    const char *key_file = url->key_file ? url->key_file : url->cert_file;
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    /* Or an encrypted key would prompt on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    ERR_clear_error();
    bool ok = loaded(url->ca_file ? SSL_CTX_load_verify_file(context, url->ca_file)
                                  : SSL_CTX_set_default_verify_paths(context),
                     "the certificate authorities", url->ca_file ? url->ca_file : "the system's list", err);
    if (ok && url->cert_file)
        ok = loaded(SSL_CTX_use_certificate_chain_file(context, url->cert_file), "the client's certificate",
                    url->cert_file, err) &&
             loaded(SSL_CTX_use_PrivateKey_file(context, key_file, SSL_FILETYPE_PEM) == 1 &&
                        SSL_CTX_check_private_key(context) == 1,
                    "the client's unencrypted key", key_file, err);
    if (ok)
        return context;
    SSL_CTX_free(context);
    return NULL;
}

bool sleet_tls_check(const sleet_redis_url *url, sleet_error *err)
{
    SSL_CTX *context = make_context(url, err);
    bool ok = context != NULL;
    SSL_CTX_free(context);
    return ok;
}

/* Comes before each call whose failure `explain` may have to read. */
static void forget_errors(void)
{
    ERR_clear_error();
    errno = 0;
}

/* Returns true if a signal interrupted the call, which is to be made again. */
static bool explain(const SSL *tls, sleet_error *err)
{
    int cause = errno;
    unsigned long code = ERR_get_error();
    long verdict = SSL_get_verify_result(tls);
    if (verdict != X509_V_OK)
        return sleet_fail(err, SLEET_ERR_CONFIG, "TLS: its certificate is not accepted: %s",
                          X509_verify_cert_error_string(verdict));
    if (ERR_GET_LIB(code) == ERR_LIB_SSL && ERR_GET_REASON(code) > SSL_AD_REASON_OFFSET)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "TLS: it refuses this client (%s); check cert_file and key_file", reason_of(code));
    if (code)
        return sleet_fail(err, SLEET_ERR_RETRY, "TLS: %s", reason_of(code));
    if (cause == EAGAIN)
        return sleet_fail(err, SLEET_ERR_RETRY, "no answer in time%s",
                          SSL_is_init_finished(tls) ? "" : "; does this port speak TLS?");
    return cause == EINTR ||
           sleet_fail(err, SLEET_ERR_RETRY, "TLS: %s", cause ? strerror(cause) : "the connection was closed");
}

static bool shake_hands(SSL *tls, sleet_error *err)
{
    for (forget_errors(); SSL_connect(tls) != 1; forget_errors())
        if (!explain(tls, err))
            return false;
    return true;
}

SSL *sleet_tls_connect(const sleet_redis_url *url, int fd, const char *host, sleet_error *err)
{
    SSL_CTX *context = make_context(url, err);
    if (!context)
        return NULL;
    SSL *tls = SSL_new(context);
    SSL_CTX_free(context);
    SSL_set_fd(tls, fd);
    SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    bool named = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) ||
                 (SSL_set1_host(tls, host) && SSL_set_tlsext_host_name(tls, host));
    if (named ? shake_hands(tls, err) : sleet_fail(err, SLEET_ERR_CONFIG, "TLS: that is no host name"))
        return tls;
    SSL_free(tls);
    return NULL;
}

size_t sleet_tls_read(SSL *tls, char *bytes, size_t most, sleet_error *err)
{
    size_t len = 0;
    for (forget_errors(); !SSL_read_ex(tls, bytes, most, &len); forget_errors())
        if (!explain(tls, err))
            return 0;
    return len;
}

bool sleet_tls_write(SSL *tls, sleet_str bytes, sleet_error *err)
{
    size_t written = 0;
    for (forget_errors(); !SSL_write_ex(tls, bytes.data, bytes.len, &written); forget_errors()) {
        /* A server that refuses our certificate hangs up after the handshake, and its reason is still unread.
         */
        bool hung_up = errno == ECONNRESET || errno == EPIPE;
        if (explain(tls, err))
            continue;
        if (hung_up)
            sleet_tls_read(tls, &(char){0}, 1, err);
        return false;
    }
    return true;
}
