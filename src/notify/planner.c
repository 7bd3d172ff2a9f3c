#include "notify/planner.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/wire.h"

#define SUBJECTS_MAX 500000
#define VIEWS_MAX 5000000

/* A machine takes several requests at once, but one device's in order. */
#define MACHINE_DESKS 8

/* A stream of news that never pauses is still sent after this many windows. */
#define GROUP_WINDOWS_MAX 6

/* How long a subject that is over is remembered, to know flaps and replays. Devices are few; incidents not.
 */
#define DEVICE_LINGER_MS INT64_C(604800000)
#define INCIDENT_LINGER_MS 600000

/* When a feed dies or returns, its sensors are noticed over one interval, which is half their allowed silence
 * at most. After this many letters about that, the rest wait for its end. */
#define WAVE_LETTERS 2
#define WAVE_MS_MAX 900000

#define SCAN_EVERY_MS 100

enum wave {
    WAVE_NONE,
    WAVE_SILENT,
    WAVE_BACK,
    WAVE_COUNT,
};

TAILQ_HEAD(subjects, sleet_subject);

/* What is due to one recipient, and the pace of their letters. */
struct desk {
    sleet_letter letter; /* First, so that a letter leads to its desk. */
    TAILQ_HEAD(, sleet_view) queue;
    size_t queued;
    size_t queued_by_wave[WAVE_COUNT];
    sleet_buf sending; /* Of sleet_view *. */
    int64_t first_queued_ms;
    int64_t last_queued_ms;
    int64_t sent_ms;
    sleet_digest sent_alone; /* The subject of the last letter, if it had only one. */
    int64_t paid_off_ms;     /* When the whole rate limit is free again. */
    enum wave wave;          /* The last that a whole letter belonged to. */
    unsigned wave_letters;
    int64_t wave_ends_ms;
};

struct partition {
    struct subjects pins; /* By offset. */
    int64_t unsaved;
};

struct sleet_planner {
    sleet_situation *situation;
    sleet_table subjects; /* Of sleet_subject *, with the time of its next review. */
    size_t subjects_max;
    int64_t scan_ms;
    struct subjects changes; /* Forgotten subjects too, until that is saved. */
    size_t change_count;
    struct desk *desks;
    size_t desks_each;
    size_t desk_count;
    struct partition **partitions;
    size_t partition_count;
    sleet_buf items;
};

sleet_planner *sleet_planner_new(sleet_situation *situation)
{
    sleet_planner *planner = sleet_alloc(1, sizeof *planner);
    size_t room = VIEWS_MAX / situation->recipient_count;
    planner->situation = situation;
    planner->subjects_max = room < SUBJECTS_MAX ? room : SUBJECTS_MAX;
    planner->desks_each = situation->per_incident ? MACHINE_DESKS : 1;
    planner->desk_count = planner->desks_each * situation->recipient_count;
    planner->desks = sleet_alloc(planner->desk_count, sizeof *planner->desks);
    TAILQ_INIT(&planner->changes);
    for (size_t i = 0; i < planner->desk_count; i++) {
        planner->desks[i].letter.recipient = &situation->recipients[i / planner->desks_each];
        TAILQ_INIT(&planner->desks[i].queue);
    }
    return planner;
}

static sleet_subject *subject_at(const sleet_planner *planner, size_t index)
{
    return *(sleet_subject **)sleet_entry_value(planner->subjects.entries[index]);
}

void sleet_planner_free(sleet_planner *planner)
{
    if (!planner)
        return;
    sleet_planner_saved(planner, planner->change_count);
    for (size_t i = 0; i < planner->subjects.count; i++) {
        sleet_subject_clear(subject_at(planner, i));
        free(subject_at(planner, i));
    }
    for (size_t i = 0; i < planner->desk_count; i++)
        sleet_buf_free(&planner->desks[i].sending);
    for (size_t i = 0; i < planner->partition_count; i++)
        free(planner->partitions[i]);
    free((void *)planner->partitions);
    free(planner->desks);
    sleet_table_free(&planner->subjects);
    sleet_buf_free(&planner->items);
    free(planner);
}

static sleet_str bytes_of(const sleet_digest *key)
{
    return (sleet_str){(const char *)key, sizeof *key};
}

static sleet_entry *entry_of(const sleet_planner *planner, sleet_digest key)
{
    return sleet_table_find(&planner->subjects, bytes_of(&key), (uint32_t)key.low);
}

static sleet_subject *find(const sleet_planner *planner, sleet_digest key)
{
    const sleet_entry *entry = entry_of(planner, key);
    return entry ? subject_at(planner, entry->index) : NULL;
}

static sleet_subject *add(sleet_planner *planner, sleet_digest key, sleet_subject *subject)
{
    subject->key = key;
    sleet_table_put(&planner->subjects, bytes_of(&key), (uint32_t)key.low,
                    (sleet_str){(const char *)&subject, sizeof(sleet_subject *)});
    return subject;
}

static sleet_digest key_of(const sleet_planner *planner, const sleet_alert *alert)
{
    const sleet_str parts[] = {alert->device,
                               planner->situation->per_incident ? sleet_alert_incident(alert) : alert->type,
                               sleet_str_of(alert->late ? "late" : "")};
    return sleet_digest_of(parts, SLEET_COUNT(parts));
}

static void touch(sleet_planner *planner, sleet_subject *subject)
{
    if (subject->changed)
        return;
    subject->changed = true;
    TAILQ_INSERT_TAIL(&planner->changes, subject, in_changes);
    planner->change_count++;
}

static void untouch(sleet_planner *planner, sleet_subject *subject)
{
    subject->changed = false;
    TAILQ_REMOVE(&planner->changes, subject, in_changes);
    planner->change_count--;
    if (!subject->latest)
        free(subject);
}

static void forget(sleet_planner *planner, sleet_subject *subject)
{
    sleet_table_remove(&planner->subjects, entry_of(planner, subject->key));
    sleet_subject_clear(subject);
    touch(planner, subject);
    if (planner->change_count > 2 * planner->subjects_max)
        untouch(planner, subject);
}

static struct partition *partition_of(sleet_planner *planner, int32_t number)
{
    while (planner->partition_count <= (size_t)number) {
        struct partition *added = sleet_alloc(1, sizeof *added);
        TAILQ_INIT(&added->pins);
        added->unsaved = INT64_MAX;
        planner->partitions = (struct partition **)sleet_realloc(
            (void *)planner->partitions, planner->partition_count + 1, sizeof(struct partition *));
        planner->partitions[planner->partition_count++] = added;
    }
    return planner->partitions[number];
}

static enum wave wave_of(const sleet_subject *subject, const sleet_view *view)
{
    if (!sleet_str_equal(subject->latest->type, sleet_str_of("SENSOR_OFFLINE")))
        return WAVE_NONE;
    if (!sleet_subject_is_open(subject))
        return WAVE_BACK;
    return view->unheard ? WAVE_SILENT : WAVE_NONE;
}

static void set_queued(sleet_planner *planner, sleet_subject *subject, size_t recipient, bool queued)
{
    sleet_view *view = &subject->views[recipient];
    if (!view->queued && !queued)
        return;
    size_t lane = sleet_hash(subject->latest->device, 0) % planner->desks_each;
    struct desk *desk = &planner->desks[recipient * planner->desks_each + lane];
    desk->queued_by_wave[view->wave] -= view->queued;
    view->wave = (uint8_t)wave_of(subject, view);
    desk->queued_by_wave[view->wave] += queued;
    if (view->queued == queued)
        return;
    view->queued = queued;
    if (queued) {
        desk->last_queued_ms = planner->situation->now_ms;
        if (desk->queued++ == 0)
            desk->first_queued_ms = desk->last_queued_ms;
        TAILQ_INSERT_TAIL(&desk->queue, view, in_queue);
    } else {
        desk->queued--;
        TAILQ_REMOVE(&desk->queue, view, in_queue);
    }
}

/* Whether forgetting it could cost anybody more than a reminder. */
static bool owes_news(const sleet_planner *planner, const sleet_subject *subject)
{
    for (size_t i = 0; i < planner->situation->recipient_count; i++) {
        const sleet_view *view = &subject->views[i];
        if (view->unheard || view->unsure || view->sending || view->queued ||
            (view->believes_open && !sleet_subject_is_open(subject)))
            return true;
    }
    return false;
}

/* Queues what is due, and sets the time to look again. Returns true if it is time to forget the subject. */
static bool review(sleet_planner *planner, sleet_subject *subject)
{
    const sleet_situation *situation = planner->situation;
    int64_t muted_until_ms = sleet_subject_consult(subject, situation);
    int64_t next_ms = SLEET_NEVER;
    bool is_busy = false;
    for (size_t i = 0; i < situation->recipient_count; i++) {
        sleet_due due = sleet_subject_due(subject, situation, i, muted_until_ms);
        set_queued(planner, subject, i, due.at_ms <= situation->now_ms);
        if (due.at_ms > situation->now_ms)
            next_ms = sleet_earlier(next_ms, due.at_ms);
        is_busy = is_busy || due.soon || subject->views[i].sending;
    }
    if (subject->pinned && !is_busy) {
        subject->pinned = false;
        TAILQ_REMOVE(&planner->partitions[subject->pin.partition]->pins, subject, in_pins);
    }
    bool is_over = !sleet_subject_is_open(subject) || sleet_subject_is_withdrawn(subject, situation);
    if (is_over && !owes_news(planner, subject))
        next_ms = subject->heard_ms + (situation->per_incident ? INCIDENT_LINGER_MS : DEVICE_LINGER_MS);
    sleet_table_set_timer(&planner->subjects, entry_of(planner, subject->key), next_ms);
    return next_ms <= situation->now_ms;
}

/* Backwards, since forgetting a subject moves the last one into its place. */
static void review_until(sleet_planner *planner, int64_t until_ms)
{
    sleet_table *table = &planner->subjects;
    table->earliest_timer = SLEET_NEVER;
    for (size_t i = table->count; i-- > 0;) {
        if (table->timers[i] > until_ms)
            table->earliest_timer = sleet_earlier(table->earliest_timer, table->timers[i]);
        else if (review(planner, subject_at(planner, i)))
            forget(planner, subject_at(planner, i));
    }
    planner->scan_ms = planner->situation->now_ms + SCAN_EVERY_MS;
}

void sleet_planner_review(sleet_planner *planner)
{
    review_until(planner, SLEET_NEVER);
}

/* Frees an eighth at a time: first of what is over, and then of what everybody knows. */
static bool make_room(sleet_planner *planner)
{
    if (planner->subjects.count < planner->subjects_max)
        return true;
    for (int open_too = 0; open_too < 2; open_too++) {
        for (size_t i = planner->subjects.count;
             i-- > 0 && planner->subjects.count > planner->subjects_max / 8 * 7;) {
            sleet_subject *subject = subject_at(planner, i);
            if ((open_too || !sleet_subject_is_open(subject)) && !owes_news(planner, subject))
                forget(planner, subject);
        }
    }
    return planner->subjects.count < planner->subjects_max;
}

bool sleet_planner_hear(sleet_planner *planner, const sleet_alert *alert, sleet_place place,
                        const bool *known)
{
    sleet_situation *situation = planner->situation;
    sleet_digest key = key_of(planner, alert);
    sleet_subject *subject = find(planner, key);
    if (!subject && !make_room(planner))
        return false;
    if (!subject)
        subject = add(planner, key, sleet_subject_new(situation));

    struct partition *partition = partition_of(planner, place.partition);
    if (sleet_subject_hear(subject, situation, alert, place, known)) {
        touch(planner, subject);
        partition->unsaved = sleet_earlier(partition->unsaved, place.offset);
        if (sleet_situation_is_long_ago(situation, alert))
            situation->old_ms = situation->now_ms;
    }
    if (!subject->pinned) {
        subject->pinned = true;
        subject->pin = place;
        TAILQ_INSERT_TAIL(&partition->pins, subject, in_pins);
    }
    review(planner, subject);
    return true;
}

void sleet_planner_recall(sleet_planner *planner, const sleet_alert *alert, sleet_place place)
{
    const sleet_subject *subject = find(planner, key_of(planner, alert));
    if (subject && (owes_news(planner, subject) ||
                    sleet_alert_at_ms(alert, 0) < sleet_alert_at_ms(subject->latest, INT64_MAX)))
        return;
    size_t count = planner->situation->recipient_count;
    bool *known = memset(sleet_alloc(count, sizeof *known), true, count * sizeof *known);
    sleet_planner_hear(planner, alert, place, known);
    free(known);
}

static int64_t rate_step_ms(const sleet_policy *policy)
{
    return policy->rate_limit ? policy->rate_period_ms / policy->rate_limit : 0;
}

static int64_t desk_due_ms(const sleet_planner *planner, const struct desk *desk)
{
    const sleet_policy *policy = planner->situation->policy;
    if (desk->sending.len || !desk->queued)
        return SLEET_NEVER;
    if (planner->situation->per_incident || planner->situation->hurry)
        return 0;

    int64_t allowed_ms = desk->paid_off_ms - policy->rate_period_ms + rate_step_ms(policy);
    if (desk->wave_letters >= WAVE_LETTERS && desk->queued_by_wave[desk->wave] == desk->queued)
        allowed_ms = sleet_later(allowed_ms, desk->wave_ends_ms);
    bool follows_up =
        desk->queued == 1 && sleet_digest_equal(TAILQ_FIRST(&desk->queue)->subject->key, desk->sent_alone);
    if (follows_up || desk->first_queued_ms - desk->sent_ms >= policy->group_window_ms)
        return allowed_ms;
    return sleet_later(allowed_ms,
                       sleet_earlier(desk->last_queued_ms + policy->group_window_ms,
                                     desk->first_queued_ms + GROUP_WINDOWS_MAX * policy->group_window_ms));
}

/* Takes note of a letter about all that is queued. */
static void follow_wave(struct desk *desk, const sleet_situation *situation)
{
    const sleet_view *first = TAILQ_FIRST(&desk->queue);
    enum wave wave = desk->queued_by_wave[first->wave] == desk->queued ? first->wave : WAVE_NONE;
    if (wave == WAVE_NONE)
        return;
    if (wave != desk->wave || situation->now_ms >= desk->wave_ends_ms) {
        double allowed_s = fmax(first->subject->latest->threshold, 0);
        desk->wave = wave;
        desk->wave_letters = 0;
        desk->wave_ends_ms = situation->now_ms + (int64_t)fmin(allowed_s * 1000 / 2, WAVE_MS_MAX);
    }
    desk->wave_letters++;
}

/* Returns false if nothing is due after all, as when quiet hours began while it waited. */
static bool write_letter(sleet_planner *planner, struct desk *desk)
{
    const sleet_situation *situation = planner->situation;
    size_t recipient = (size_t)(desk->letter.recipient - situation->recipients);
    size_t most = situation->per_incident ? 1 : desk->queued;
    size_t count = 0;
    for (sleet_view *view = TAILQ_FIRST(&desk->queue), *next; view && count < most; view = next) {
        next = TAILQ_NEXT(view, in_queue);
        review(planner, view->subject);
        if (view->queued) {
            sleet_buf_append(&desk->sending, (const void *)&view, sizeof(sleet_view *));
            count++;
        }
    }
    if (count == 0)
        return false;

    follow_wave(desk, situation);
    sleet_view **views = (sleet_view **)desk->sending.data;
    desk->letter.items = (sleet_item *)sleet_buf_reserve(&planner->items, count * sizeof(sleet_item));
    desk->letter.item_count = count;
    for (size_t i = 0; i < count; i++) {
        desk->letter.items[i] = sleet_subject_tell(views[i]->subject, situation, recipient, count == 1);
        touch(planner, views[i]->subject);
        review(planner, views[i]->subject);
    }
    desk->sent_ms = desk->first_queued_ms = desk->last_queued_ms = situation->now_ms;
    desk->sent_alone = count == 1 ? views[0]->subject->key : (sleet_digest){0};
    desk->paid_off_ms = sleet_later(desk->paid_off_ms, situation->now_ms) + rate_step_ms(situation->policy);
    return true;
}

static int64_t review_due_ms(const sleet_planner *planner)
{
    return planner->subjects.count ? sleet_later(planner->subjects.earliest_timer, planner->scan_ms)
                                   : SLEET_NEVER;
}

sleet_letter *sleet_planner_take(sleet_planner *planner)
{
    int64_t now_ms = planner->situation->now_ms;
    if (review_due_ms(planner) <= now_ms)
        review_until(planner, now_ms);
    for (struct desk *desk = planner->desks; desk < planner->desks + planner->desk_count; desk++)
        if (desk_due_ms(planner, desk) <= now_ms && write_letter(planner, desk))
            return &desk->letter;
    return NULL;
}

void sleet_planner_settle(sleet_planner *planner, sleet_letter *letter, bool sent)
{
    struct desk *desk = (struct desk *)letter;
    for (size_t i = 0; i < letter->item_count; i++) {
        sleet_view *view = ((sleet_view **)desk->sending.data)[i];
        sleet_view_settle(view, sent);
        touch(planner, view->subject);
        review(planner, view->subject);
    }
    sleet_buf_free(&desk->sending);
}

int64_t sleet_planner_due_ms(const sleet_planner *planner)
{
    int64_t due_ms = review_due_ms(planner);
    for (size_t i = 0; i < planner->desk_count; i++)
        due_ms = sleet_earlier(due_ms, desk_due_ms(planner, &planner->desks[i]));
    return due_ms;
}

int64_t sleet_planner_oldest(const sleet_planner *planner, int32_t partition)
{
    if ((size_t)partition >= planner->partition_count)
        return INT64_MAX;
    const struct partition *known = planner->partitions[partition];
    const sleet_subject *first = TAILQ_FIRST(&known->pins);
    return sleet_earlier(known->unsaved, first ? first->pin.offset : INT64_MAX);
}

size_t sleet_planner_changes(const sleet_planner *planner, size_t most, sleet_buf *out)
{
    sleet_buf value = {0};
    size_t count = 0;
    for (const sleet_subject *at = TAILQ_FIRST(&planner->changes); at && count < most;
         at = TAILQ_NEXT(at, in_changes), count++) {
        value.len = 0;
        if (at->latest)
            sleet_subject_pack(at, planner->situation, &value);
        wire_put_str(out, bytes_of(&at->key));
        wire_put_str(out, sleet_buf_str(&value));
    }
    sleet_buf_free(&value);
    return count;
}

void sleet_planner_saved(sleet_planner *planner, size_t count)
{
    for (sleet_subject *at = TAILQ_FIRST(&planner->changes), *next; count-- > 0; at = next) {
        next = TAILQ_NEXT(at, in_changes);
        untouch(planner, at);
    }
    for (size_t i = 0; planner->change_count == 0 && i < planner->partition_count; i++)
        planner->partitions[i]->unsaved = INT64_MAX;
}

void sleet_planner_unsave(sleet_planner *planner)
{
    for (size_t i = 0; i < planner->subjects.count; i++)
        touch(planner, subject_at(planner, i));
}

bool sleet_planner_restore(sleet_planner *planner, sleet_str key, sleet_str value)
{
    sleet_digest digest;
    if (key.len != sizeof digest)
        return false;
    memcpy(&digest, key.data, sizeof digest);
    if (find(planner, digest) || !make_room(planner))
        return true;
    sleet_subject *subject = sleet_subject_new(planner->situation);
    if (!sleet_subject_unpack(subject, planner->situation, value)) {
        sleet_subject_clear(subject);
        free(subject);
        return false;
    }
    review(planner, add(planner, digest, subject));
    return true;
}
