/* Remembers in Redis which messages were sent. A missed alert is worse than a repeat, so the ledger never
 * fails and barely waits: a thread of its own talks to Redis, and while Redis does not answer, the latest
 * entries are kept in memory and written afterwards. For one calling thread. */
#ifndef SLEET_DELIVERY_LEDGER_H
#define SLEET_DELIVERY_LEDGER_H

#include <stdint.h>

#include <sleet/buffer.h>

typedef struct sleet_digest {
    uint64_t high;
    uint64_t low;
} sleet_digest;

/* Of a list of texts: ("a:", "b") and ("a", ":b") differ. Ledger keys hold it, so it must never change. */
sleet_digest sleet_digest_of(const sleet_str *parts, size_t count);

static inline bool sleet_digest_equal(sleet_digest a, sleet_digest b)
{
    return a.high == b.high && a.low == b.low;
}

#define SLEET_LEDGER_BATCH 256

typedef struct sleet_ledger sleet_ledger;

/* Copies its arguments. `name` is for the log. */
sleet_ledger *sleet_ledger_new(const char *redis_url, const char *topology, const char *name,
                               int64_t remember_ms, sleet_error *err);

/* Sets `found` for each of up to SLEET_LEDGER_BATCH identities: false when in doubt. Waits a second at most,
 * and not again until Redis has answered. */
void sleet_ledger_find(sleet_ledger *ledger, const sleet_digest *identities, size_t count, bool *found);

/* Never waits. */
void sleet_ledger_add(sleet_ledger *ledger, sleet_digest identity);

/* Waits a second at most until other replicas can see what was added. */
void sleet_ledger_flush(sleet_ledger *ledger);

/* Does not flush. */
void sleet_ledger_free(sleet_ledger *ledger);

#endif
