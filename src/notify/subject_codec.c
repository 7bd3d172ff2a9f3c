/* A subject's stored form, whose version is in the name of its Redis key. */
#include "base/hash.h"
#include "base/wire.h"
#include "notify/subject.h"

#define UNHEARD_BITS_MAX 14

sleet_alert *sleet_alert_copy(const sleet_alert *alert)
{
    sleet_buf packed = {0};
    sleet_alert_pack(alert, &packed);
    sleet_alert *copy = sleet_alloc(1, sizeof *copy + packed.len);
    sleet_alert_unpack((sleet_str){memcpy(copy + 1, packed.data, packed.len), packed.len}, copy);
    sleet_buf_free(&packed);
    return copy;
}

static uint64_t tag_of(const sleet_recipient *recipient)
{
    return sleet_hash(sleet_str_of(recipient->address), sleet_hash(sleet_str_of(recipient->name), 0));
}

static void put_alert(sleet_buf *out, const sleet_alert *alert)
{
    sleet_buf packed = {0};
    if (alert)
        sleet_alert_pack(alert, &packed);
    wire_put_str(out, sleet_buf_str(&packed));
    sleet_buf_free(&packed);
}

static sleet_alert *get_alert(wire_reader *reader)
{
    sleet_alert alert;
    return sleet_alert_unpack(wire_get_str(reader), &alert) ? sleet_alert_copy(&alert) : NULL;
}

/* A message on its way may or may not arrive before a crash, so it is stored as neither. */
static void put_view(sleet_buf *out, const sleet_view *view, bool is_late)
{
    const bool flags[] = {view->believes_open, view->unsure || (view->sending && !is_late),
                          view->flapping && !view->sending, view->excused, view->rewound};
    wire_put_signed(out, view->told_ms);
    wire_put_signed(out, view->newest_at_ms);
    wire_put_varint(out, view->peak);
    wire_put_varint(out, view->unheard | view->sending_unheard);
    sleet_buf_append(out, flags, sizeof flags);
}

static void get_view(wire_reader *reader, sleet_view *view)
{
    bool *flags[] = {&view->believes_open, &view->unsure, &view->flapping, &view->excused, &view->rewound};
    view->told_ms = wire_get_signed(reader);
    view->newest_at_ms = wire_get_signed(reader);
    view->peak = (uint8_t)wire_get_bounded(reader, SLEET_SEVERITY_CRITICAL);
    view->unheard = (uint8_t)wire_get_bounded(reader, UNHEARD_BITS_MAX) & UNHEARD_BITS_MAX;
    for (size_t i = 0; i < SLEET_COUNT(flags); i++)
        *flags[i] = wire_get_bounded(reader, 1);
}

void sleet_subject_pack(const sleet_subject *subject, const sleet_situation *situation, sleet_buf *out)
{
    const int64_t numbers[] = {subject->place.partition, subject->place.offset, subject->place.published_ms,
                               subject->heard_ms,        subject->opened_ms,    subject->fired_at_ms};
    for (size_t i = 0; i < SLEET_COUNT(numbers); i++)
        wire_put_signed(out, numbers[i]);
    wire_put_varint(out, subject->acked);
    wire_put_varint(out, subject->opened_muted);
    wire_put_varint(out, subject->presumed);
    put_alert(out, subject->latest);

    unsigned unheard = 0;
    wire_put_varint(out, situation->recipient_count);
    for (size_t i = 0; i < situation->recipient_count; i++) {
        wire_put_word(out, tag_of(&situation->recipients[i]));
        put_view(out, &subject->views[i], subject->latest->late);
        unheard |= subject->views[i].unheard | subject->views[i].sending_unheard;
    }
    for (size_t i = 0; i < SLEET_COUNT(subject->steps); i++)
        put_alert(out, unheard >> (i + 1) & 1 ? subject->steps[i] : NULL);
}

/* NULL for somebody who is no longer a recipient. */
static sleet_view *find_view(sleet_subject *subject, const sleet_situation *situation, uint64_t tag,
                             size_t likely)
{
    for (size_t i = 0; i < situation->recipient_count; i++) {
        size_t at = (likely + i) % situation->recipient_count;
        if (tag_of(&situation->recipients[at]) == tag)
            return &subject->views[at];
    }
    return NULL;
}

/* Whoever may not know of an open incident, such as a new recipient, is owed it. */
static void owe_the_present(sleet_subject *subject, const sleet_situation *situation)
{
    sleet_severity severity = sleet_alert_severity(subject->latest);
    for (size_t i = 0; i < situation->recipient_count; i++) {
        sleet_view *view = &subject->views[i];
        bool is_new = !view->believes_open &&
                      sleet_preferences_want(situation->recipients[i].preferences, subject->latest);
        if (view->unheard || !(is_new || view->unsure))
            continue;
        view->unheard = (uint8_t)(1U << severity);
        view->excused = subject->opened_muted;
        if (!subject->steps[severity - 1])
            subject->steps[severity - 1] = subject->latest;
    }
}

bool sleet_subject_unpack(sleet_subject *subject, const sleet_situation *situation, sleet_str bytes)
{
    wire_reader reader = wire_read(bytes);
    int64_t *numbers[] = {&subject->place.offset, &subject->place.published_ms, &subject->heard_ms,
                          &subject->opened_ms, &subject->fired_at_ms};
    subject->place.partition = (int32_t)wire_get_signed(&reader);
    for (size_t i = 0; i < SLEET_COUNT(numbers); i++)
        *numbers[i] = wire_get_signed(&reader);
    subject->acked = (uint8_t)wire_get_bounded(&reader, SLEET_SEVERITY_CRITICAL);
    subject->opened_muted = wire_get_bounded(&reader, 1);
    subject->presumed = wire_get_bounded(&reader, 1);
    subject->latest = get_alert(&reader);

    unsigned unheard = 0;
    for (size_t i = 0, count = wire_get_varint(&reader); i < count && !reader.failed; i++) {
        sleet_view departed;
        sleet_view *view = find_view(subject, situation, wire_get_word(&reader), i);
        get_view(&reader, view ? view : &departed);
        unheard |= view ? view->unheard : 0;
    }
    for (size_t i = 0; i < SLEET_COUNT(subject->steps); i++) {
        subject->steps[i] = get_alert(&reader);
        if (unheard >> (i + 1) & 1 && !subject->steps[i])
            wire_fail(&reader);
    }
    if (!subject->latest || !wire_finished(&reader))
        return false;
    if (sleet_subject_is_open(subject))
        owe_the_present(subject, situation);
    return true;
}
