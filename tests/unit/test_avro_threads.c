/* Decoders that share a codec, and so its look-ups in a registry on loopback. */
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <sleet/codec.h>

#include "avro/binary.h"
#include "unit.h"

#define THREADS 3
#define IDS 40

static int listener;
static _Atomic int look_ups[IDS];

/* It knows the even ids. */
static void *serve(void *unused)
{
    (void)unused;
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
        char request[1024] = "";
        if (read(client, request, sizeof request - 1) <= 0)
            continue;
        long id = strtol(request + strlen("GET /schemas/ids/"), NULL, 10);
        look_ups[id]++;
        dprintf(client, "HTTP/1.0 %s",
                id % 2 ? "404 Not Found\r\n\r\n{\"error_code\":40403}"
                       : "200 OK\r\n\r\n{\"schema\":\"\\\"long\\\"\"}");
    }
    return NULL;
}

/* Returns NULL if any outcome was wrong. */
static void *decode_all(void *codec)
{
    sleet_decoder *decoder = sleet_decoder_new(codec, NULL, 0);
    sleet_buf record = {0};
    bool right = true;
    for (uint32_t id = 0; id < IDS; id++) {
        record.len = 0;
        binary_put_frame(&record, id);
        wire_put_signed(&record, 7);
        sleet_error err;
        sleet_str json;
        bool ok = false;
        do
            ok = sleet_decoder_json(decoder, sleet_buf_str(&record), &json, &err);
        while (!ok && err.kind == SLEET_ERR_RETRY);
        right &= id % 2 ? !ok && strcmp(err.reason, "unknown_schema") == 0
                        : ok && sleet_str_equal(json, sleet_str_of("7"));
    }
    sleet_buf_free(&record);
    sleet_decoder_free(decoder);
    return right ? codec : NULL;
}

static void each_schema_is_fetched_once_for_all_threads(void **unused)
{
    (void)unused;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    assert_int_equal(listen(listener, 8), 0);
    setenv("no_proxy", "*", 1);
    pthread_t server;
    pthread_create(&server, NULL, serve, NULL);

    sleet_error err;
    char *text = sleet_format("type: avro\nregistry: http://127.0.0.1:%d/\n", ntohs(address.sin_port));
    sleet_config *format = sleet_config_parse("format", sleet_str_of(text), &err);
    sleet_codec *codec = sleet_codec_new(format, NULL, &err);
    sleet_codec_start(codec);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, decode_all, codec);
    for (size_t i = 0; i < THREADS; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    for (size_t id = 0; id < IDS; id += 2)
        assert_int_equal(look_ups[id], 1);

    sleet_codec_free(codec);
    sleet_config_free(format);
    free(text);
    shutdown(listener, SHUT_RDWR);
    pthread_join(server, NULL);
    close(listener);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_schema_is_fetched_once_for_all_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
