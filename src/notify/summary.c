#include "notify/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"

#define DETAILED_ITEMS_MAX 100
#define NAME_BYTES_MAX 256
#define TAIL_BYTES 40 /* For " and 100000 more." */

struct texts {
    sleet_buf id;
    sleet_buf subject;
    sleet_buf line;
    sleet_buf text;
};

static void append_str(sleet_buf *out, sleet_str text)
{
    sleet_buf_append(out, text.data, text.len);
}

static int gravity(const sleet_alert *alert)
{
    return sleet_alert_is_resolved(alert) ? 0 : (int)sleet_alert_severity(alert) * 2 - alert->late;
}

static int compare_kinds(const sleet_alert *a, const sleet_alert *b)
{
    int order = gravity(b) - gravity(a);
    return order ? order : compare_texts(a->type, b->type);
}

static int compare_items(const void *first, const void *second)
{
    const sleet_alert *a = ((const sleet_item *)first)->alert;
    const sleet_alert *b = ((const sleet_item *)second)->alert;
    int order = compare_kinds(a, b);
    return order ? order : compare_texts(a->device, b->device);
}

static void append_tag(sleet_buf *out, const sleet_alert *alert)
{
    sleet_buf_printf(out, "[%s] ",
                     gravity(alert) ? sleet_severity_names[sleet_alert_severity(alert) - 1] : "RESOLVED");
}

static void append_dated(sleet_buf *out, const char *label, const sleet_alert *alert)
{
    sleet_buf_append_text(out, label);
    sleet_alert_headline(alert, "°C", out);
    sleet_buf_append_text(out, ", ");
    sleet_alert_time(alert, out);
    sleet_buf_append_text(out, "\n");
}

/* Names devices under their kinds of alert, for as long as `out` stays within `max_bytes`. */
static void append_names(sleet_buf *out, const sleet_item *items, size_t count, const char *separator,
                         size_t max_bytes)
{
    for (size_t i = 0; i < count; i++) {
        const sleet_alert *alert = items[i].alert;
        size_t before = out->len;
        if (i > 0 && compare_kinds(items[i - 1].alert, alert) == 0) {
            sleet_buf_append_text(out, ", ");
        } else {
            sleet_buf_append_text(out, separator);
            append_tag(out, alert);
            sleet_alert_type(alert, out);
            sleet_buf_append_text(out, alert->late ? " (late reading): " : ": ");
        }
        sleet_append_line(out, alert->device, NAME_BYTES_MAX);
        if (out->len > max_bytes - TAIL_BYTES) {
            out->len = before;
            sleet_buf_printf(out, " and %zu more", count - i);
            return;
        }
    }
}

static void append_counts(sleet_buf *out, const sleet_item *items, size_t count)
{
    static const char *const words[] = {"open", "found in late readings", "resolved"};
    size_t counts[SLEET_COUNT(words)] = {0};
    for (size_t i = 0; i < count; i++)
        counts[gravity(items[i].alert) ? items[i].alert->late : 2]++;
    sleet_buf_printf(out, "%zu incidents", count);
    const char *separator = ": ";
    for (size_t i = 0; i < SLEET_COUNT(words); i++) {
        if (counts[i] == count) {
            sleet_buf_printf(out, " %s", words[i]);
        } else if (counts[i]) {
            sleet_buf_printf(out, "%s%zu %s", separator, counts[i], words[i]);
            separator = ", ";
        }
    }
}

static void write_many(struct texts *texts, const sleet_item *items, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = sleet_hash(items[i].alert->id, hash + (uint64_t)gravity(items[i].alert));
    sleet_buf_printf(&texts->id, "group/%016" PRIx64, hash);

    append_tag(&texts->subject, items->alert);
    append_counts(&texts->subject, items, count);
    append_counts(&texts->line, items, count);
    append_names(&texts->line, items, count, ". ", SLEET_SUMMARY_LINE_BYTES_MAX);

    size_t detailed = count < DETAILED_ITEMS_MAX ? count : DETAILED_ITEMS_MAX;
    for (size_t i = 0; i < detailed; i++) {
        append_dated(&texts->text, "", items[i].alert);
        if (items[i].worst)
            append_dated(&texts->text, "    Earlier: ", items[i].worst);
    }
    append_names(&texts->text, items + detailed, count - detailed, "\n", SLEET_SUMMARY_TEXT_BYTES_MAX);
}

static void write_one(struct texts *texts, const sleet_item *item, sleet_buf *scratch)
{
    const sleet_notice plain = sleet_notice_of(item->alert, scratch);
    append_str(&texts->id, plain.id);
    append_str(&texts->subject, plain.subject);
    append_str(&texts->line, plain.line);
    append_str(&texts->text, plain.text);
    if (item->worst)
        append_dated(&texts->text, "\nEarlier: ", item->worst);
}

static const char *preface(const sleet_item *items, size_t count)
{
    bool reminds = true;
    bool escalates = true;
    for (size_t i = 0; i < count; i++) {
        reminds = reminds && items[i].is_reminder;
        escalates = escalates && items[i].is_escalation;
    }
    if (reminds)
        return "Reminder: ";
    return escalates ? "Not acknowledged: " : "";
}

sleet_notice sleet_summarise(sleet_item *items, size_t count, sleet_buf *storage)
{
    struct texts texts = {0};
    qsort(items, count, sizeof *items, compare_items);
    sleet_buf_append_text(&texts.subject, preface(items, count));
    append_str(&texts.line, sleet_buf_str(&texts.subject));
    if (count == 1)
        write_one(&texts, items, storage);
    else
        write_many(&texts, items, count);

    sleet_notice notice = {
        .severity = items->alert->severity,
        .resolved = sleet_alert_is_resolved(items->alert),
        .alerts = items->alert,
        .alert_count = 1,
    };
    sleet_buf *parts[] = {&texts.id, &texts.subject, &texts.line, &texts.text};
    sleet_str *places[] = {&notice.id, &notice.subject, &notice.line, &notice.text};
    storage->len = 0;
    sleet_buf_reserve(storage, texts.id.len + texts.subject.len + texts.line.len + texts.text.len);
    for (size_t i = 0; i < SLEET_COUNT(parts); i++) {
        *places[i] = (sleet_str){storage->data + storage->len, parts[i]->len};
        append_str(storage, sleet_buf_str(parts[i]));
        sleet_buf_free(parts[i]);
    }
    return notice;
}
