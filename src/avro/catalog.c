#include "avro/catalog.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/wait.h"

#define BUCKETS 256
#define MISSES 4096
#define QUESTIONS_MAX 16

#define SECOND_MS 1000
#define ADMIT_WAIT_MS 500
#define PAUSE_AFTER_FAILURE_MS 200

/* "No such schema" is soon forgotten, as the id may be given out at any moment. It lasts longer when the
 * registry is slow, for a held record that has yet to ask again, and for records admitted with it. */
#define MISS_MS_MIN 20
#define MISS_GRACE_MS 3000

/* Registries count ids upwards. While unknown ids pour in, those far above any known one are not asked for.
 */
#define FLOOD_MISSES 50
#define FLOOD_MS 10000
#define PLAUSIBLE_GAP 1000000

/* Never changes or goes, so it is read without the lock. */
typedef struct entry {
    uint32_t id;
    sleet_avro_schema *schema; /* NULL if it cannot be used. */
    const sleet_avro_plan *plan;
    char *problem;
    struct entry *next;
} entry;

typedef struct miss {
    uint32_t id;
    int64_t until_ms;
    int64_t lasts_ms; /* From its first use. */
} miss;

struct sleet_avro_catalog {
    _Atomic(entry *) buckets[BUCKETS];
    const sleet_avro_schema *reader;
    sleet_schema_registry *registry;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    pthread_t thread; /* From the first question on. */
    bool has_thread;
    bool stopping;
    uint32_t questions[QUESTIONS_MAX]; /* The first is being asked. */
    size_t question_count;
    int64_t asking_since_ms;
    bool down;
    sleet_error outage;

    miss misses[MISSES];
    uint32_t highest_id;
    size_t recent_misses;
    int64_t last_miss_ms;
    int64_t second; /* In which admitting has waited for `waited_ns`. */
    int64_t waited_ns;
};

static inline const entry *find_entry(sleet_avro_catalog *self, uint32_t id)
{
    const entry *found = atomic_load_explicit(&self->buckets[id % BUCKETS], memory_order_acquire);
    while (found && found->id != id)
        found = found->next;
    return found;
}

/* False once the time has passed. */
static bool wait_until(sleet_avro_catalog *self, int64_t deadline_ms)
{
    return deadline_ms > sleet_steady_ms() && sleet_wait_until(&self->changed, &self->lock, deadline_ms);
}

static void add_miss(sleet_avro_catalog *self, uint32_t id, int64_t took_ms)
{
    int64_t now_ms = sleet_steady_ms();
    bool repeated = self->misses[id % MISSES].id == id;
    self->misses[id % MISSES] = (miss){id, now_ms + MISS_GRACE_MS, MISS_MS_MIN + 4 * took_ms};
    if (repeated)
        return;
    self->recent_misses = now_ms - self->last_miss_ms < FLOOD_MS ? self->recent_misses + 1 : 1;
    self->last_miss_ms = now_ms;
}

static void ask_first(sleet_avro_catalog *self)
{
    entry answer = {.id = self->questions[0]};
    sleet_error err = {0};
    pthread_mutex_unlock(&self->lock);
    answer.schema = sleet_schema_registry_fetch(self->registry, answer.id, &err);
    if (answer.schema)
        answer.plan = sleet_avro_resolve(answer.schema, self->reader);
    pthread_mutex_lock(&self->lock);

    self->down = !answer.schema && err.kind == SLEET_ERR_RETRY;
    if (self->down) {
        self->outage = err;
    } else if (!answer.schema && err.kind == SLEET_ERR_INPUT) {
        add_miss(self, answer.id, sleet_steady_ms() - self->asking_since_ms);
    } else {
        answer.problem = sleet_format("%s", err.message);
        answer.next = self->buckets[answer.id % BUCKETS];
        self->buckets[answer.id % BUCKETS] = memcpy(sleet_alloc(1, sizeof answer), &answer, sizeof answer);
        if (answer.id > self->highest_id)
            self->highest_id = answer.id;
    }
    memmove(self->questions, self->questions + 1, --self->question_count * sizeof *self->questions);
    self->asking_since_ms = sleet_steady_ms();
    pthread_cond_broadcast(&self->changed);
}

static void *answer_questions(void *context)
{
    sleet_avro_catalog *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        if (self->question_count == 0)
            pthread_cond_wait(&self->changed, &self->lock);
        else if (!self->down || !wait_until(self, self->asking_since_ms + PAUSE_AFTER_FAILURE_MS))
            ask_first(self);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

sleet_avro_catalog *sleet_avro_catalog_new(const sleet_registry_settings *settings,
                                           const sleet_avro_schema *reader)
{
    sleet_avro_catalog *self = sleet_alloc(1, sizeof *self);
    self->reader = reader;
    self->registry = sleet_schema_registry_new(settings);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    return self;
}

void sleet_avro_catalog_free(sleet_avro_catalog *catalog)
{
    if (!catalog)
        return;
    pthread_mutex_lock(&catalog->lock);
    catalog->stopping = true;
    pthread_cond_broadcast(&catalog->changed);
    pthread_mutex_unlock(&catalog->lock);
    sleet_schema_registry_cancel(catalog->registry);
    if (catalog->has_thread)
        pthread_join(catalog->thread, NULL);

    for (size_t i = 0; i < BUCKETS; i++) {
        for (entry *each = catalog->buckets[i], *next; each; each = next) {
            next = each->next;
            sleet_avro_schema_free(each->schema);
            free(each->problem);
            free(each);
        }
    }
    sleet_schema_registry_free(catalog->registry);
    pthread_cond_destroy(&catalog->changed);
    pthread_mutex_destroy(&catalog->lock);
    free(catalog);
}

static bool is_queued(const sleet_avro_catalog *self, uint32_t id)
{
    for (size_t i = 0; i < self->question_count; i++)
        if (self->questions[i] == id)
            return true;
    return false;
}

static void enqueue(sleet_avro_catalog *self, uint32_t id)
{
    if (self->question_count == QUESTIONS_MAX || is_queued(self, id))
        return;
    if (self->question_count == 0)
        self->asking_since_ms = sleet_steady_ms();
    self->questions[self->question_count++] = id;
    if (!self->has_thread)
        self->has_thread = pthread_create(&self->thread, NULL, answer_questions, self) == 0;
    pthread_cond_broadcast(&self->changed);
}

static bool is_settled(sleet_avro_catalog *self, uint32_t id, int64_t grace_ms)
{
    int64_t now_ms = sleet_steady_ms();
    miss *known = &self->misses[id % MISSES];
    if (known->id == id && known->until_ms && now_ms < known->until_ms + grace_ms) {
        if (known->until_ms > now_ms + known->lasts_ms)
            known->until_ms = now_ms + known->lasts_ms;
        return true;
    }
    bool flooded = self->recent_misses >= FLOOD_MISSES && now_ms - self->last_miss_ms < FLOOD_MS;
    return id > INT32_MAX || (flooded && id > self->highest_id + PLAUSIBLE_GAP) || find_entry(self, id);
}

/* Not for a request that is already overdue, nor once this second's share is spent. */
static int64_t admit_deadline(sleet_avro_catalog *self)
{
    int64_t now_ms = sleet_steady_ms();
    if (self->second != now_ms / SECOND_MS) {
        self->second = now_ms / SECOND_MS;
        self->waited_ns = 0;
    }
    return self->down ? now_ms : self->asking_since_ms + ADMIT_WAIT_MS - self->waited_ns / 1000000;
}

static bool settle(sleet_avro_catalog *self, uint32_t id, bool admitting, sleet_error *err)
{
    pthread_mutex_lock(&self->lock);
    bool settled = is_settled(self, id, admitting ? 0 : MISS_GRACE_MS);
    if (!settled) {
        enqueue(self, id);
        int64_t start_ns = sleet_clock_ns(CLOCK_MONOTONIC);
        int64_t deadline_ms = admitting ? admit_deadline(self) : sleet_steady_ms() + SECOND_MS;
        while (is_queued(self, id) && wait_until(self, deadline_ms))
            continue;
        self->waited_ns += sleet_clock_ns(CLOCK_MONOTONIC) - start_ns;
        settled = is_settled(self, id, 0);
    }
    if (!settled)
        sleet_fail(err, SLEET_ERR_RETRY, "cannot look up schema %" PRIu32 ": %s", id,
                   self->down ? self->outage.message : "waiting for the Schema Registry");
    pthread_mutex_unlock(&self->lock);
    return settled;
}

bool sleet_avro_catalog_admit(sleet_avro_catalog *catalog, uint32_t id, sleet_error *err)
{
    return find_entry(catalog, id) || settle(catalog, id, true, err);
}

const sleet_avro_plan *sleet_avro_catalog_plan(sleet_avro_catalog *catalog, uint32_t id, sleet_error *err)
{
    const entry *found = find_entry(catalog, id);
    if (!found) {
        if (!settle(catalog, id, false, err))
            return NULL;
        found = find_entry(catalog, id);
    }
    if (!found)
        sleet_reject(err, "unknown_schema", "the Schema Registry has no schema %" PRIu32, id);
    else if (!found->plan)
        sleet_reject(err, "incompatible_schema", "schema %" PRIu32 " cannot be used: %s", id, found->problem);
    return found ? found->plan : NULL;
}
