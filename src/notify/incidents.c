#include "notify/incidents.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/time_units.h"
#include "base/wire.h"
#include "notify/incident_scripts.h"

#define SILENCE_END_DIGITS 15
#define TAG_DIGITS 16
#define NOTES_PER_CALL 256 /* Redis serves nobody else meanwhile. */

struct sleet_incidents {
    const char *topology;
    sleet_link *link;
    redisReply *listed;
    sleet_buf items; /* They point into `listed`. */
};

sleet_incidents *sleet_incidents_new(const sleet_topology *topology, int64_t patience_ms, sleet_error *err)
{
    sleet_link *link = sleet_link_new(topology->redis_url, patience_ms, err);
    if (!link)
        return NULL;
    sleet_incidents *incidents = sleet_alloc(1, sizeof *incidents);
    incidents->topology = topology->name;
    incidents->link = link;
    return incidents;
}

void sleet_incidents_free(sleet_incidents *incidents)
{
    if (!incidents)
        return;
    sleet_link_free(incidents->link);
    freeReplyObject(incidents->listed);
    sleet_buf_free(&incidents->items);
    free(incidents);
}

sleet_link *sleet_incidents_link(sleet_incidents *incidents)
{
    return incidents->link;
}

static sleet_command begin(const sleet_incidents *incidents, const char *script)
{
    sleet_command command = {0};
    sleet_command_add_words(&command, "EVAL");
    sleet_command_add(&command, sleet_str_of(script));
    sleet_command_addf(&command, "%d", INCIDENT_KEY_COUNT);
    for (const char *key = INCIDENT_KEYS; *key; key += strspn(key, " ")) {
        size_t length = strcspn(key, " ");
        sleet_command_addf(&command, SLEET_NOTIFY_KEY "%.*s", incidents->topology, (int)length, key);
        key += length;
    }
    return command;
}

static void add_new_revision(sleet_command *command)
{
    sleet_command_addf(command, "%" PRIu64, sleet_random() | 2);
}

static bool call_for_number(sleet_incidents *incidents, sleet_command *command, long long *number,
                            sleet_error *err)
{
    redisReply *reply = sleet_link_call(incidents->link, command, err);
    if (!reply)
        return false;
    *number = reply->integer;
    freeReplyObject(reply);
    return true;
}

static const redisReply *call_for_list(sleet_incidents *incidents, sleet_command *command, sleet_error *err)
{
    freeReplyObject(incidents->listed);
    incidents->items.len = 0;
    incidents->listed = sleet_link_call(incidents->link, command, err);
    return incidents->listed;
}

bool sleet_incidents_reset(sleet_incidents *incidents, sleet_error *err)
{
    int64_t now_ms = sleet_wall_ms();
    for (long long left = 1; left > 0;) {
        sleet_command command = begin(incidents, reset_script);
        sleet_command_addf(&command, "%" PRId64, now_ms);
        add_new_revision(&command);
        if (!call_for_number(incidents, &command, &left, err))
            return false;
    }
    return true;
}

/* What stands for a device or a type in the indexes. */
static void put_tag(sleet_buf *out, sleet_str name)
{
    uint64_t hash = sleet_hash(name, 0);
    char *digits = sleet_buf_reserve(out, TAG_DIGITS);
    for (size_t at = TAG_DIGITS; at-- > 0; hash >>= 4)
        digits[at] = "0123456789abcdef"[hash & 15];
    out->len += TAG_DIGITS;
}

static void add_tag(sleet_command *command, sleet_str device)
{
    sleet_buf tag = {0};
    put_tag(&tag, device);
    sleet_command_addf(command, "%s", sleet_buf_text(&tag));
    sleet_buf_free(&tag);
}

/* Appends its arguments for record_script, each with its size. */
static void put_note(sleet_buf *arguments, const sleet_incident_note *note, sleet_buf *part)
{
    static const char *const kinds[] = {[SLEET_NOTE_FIRING] = "firing",
                                        [SLEET_NOTE_RESOLVED] = "resolved",
                                        [SLEET_NOTE_LATE] = "late",
                                        [SLEET_NOTE_WITHDRAWN] = "withdrawn"};
    sleet_alert alert;
    sleet_alert_unpack(sleet_buf_str(&note->latest), &alert);
    wire_put_str(arguments, sleet_alert_incident(&alert));

    part->len = 0;
    put_tag(part, alert.device);
    put_tag(part, alert.type);
    wire_put_str(arguments, sleet_buf_str(part));
    wire_put_str(arguments, sleet_str_of(kinds[note->kind]));

    part->len = 0;
    sleet_json_write_i64(part, note->at_ms);
    wire_put_str(arguments, sleet_buf_str(part));

    part->len = 0;
    wire_put_varint(part, note->worst);
    wire_put_varint(part, note->hold);
    wire_put_word(part, (uint64_t)note->first_ms);
    put_tag(part, alert.device);
    sleet_buf_append(part, note->latest.data, note->latest.len);
    wire_put_str(arguments, sleet_buf_str(part));
}

bool sleet_incidents_record(sleet_incidents *incidents, sleet_incident_batch *batch, int64_t history_ms,
                            bool *more, sleet_error *err)
{
    size_t end =
        batch->count - batch->recorded > NOTES_PER_CALL ? batch->recorded + NOTES_PER_CALL : batch->count;
    sleet_buf arguments = {0};
    sleet_buf part = {0};
    for (size_t i = batch->recorded; i < end; i++)
        put_note(&arguments, &batch->notes[i], &part);

    int64_t now_ms = sleet_wall_ms();
    sleet_command command = begin(incidents, record_script);
    sleet_command_addf(&command, "%" PRId64, now_ms);
    sleet_command_addf(&command, "%" PRId64, now_ms - history_ms);
    for (wire_reader reader = wire_read(sleet_buf_str(&arguments)); reader.left;)
        sleet_command_add(&command, wire_get_str(&reader));
    long long expired = 0;
    bool ok = call_for_number(incidents, &command, &expired, err);
    if (ok)
        batch->recorded = end;
    *more = expired > 0;
    sleet_buf_free(&arguments);
    sleet_buf_free(&part);
    return ok;
}

static bool read_incident(redisReply *const *parts, bool open, sleet_incident *incident)
{
    wire_reader record = wire_read(sleet_reply_str(parts[0]));
    wire_reader ack = wire_read(sleet_reply_str(parts[2]));
    *incident = (sleet_incident){.is_open = open, .ended_at_ms = open ? 0 : parts[1]->integer};
    incident->worst = (sleet_severity)wire_get_bounded(&record, SLEET_SEVERITY_CRITICAL);
    incident->hold = (sleet_held_by)wire_get_bounded(&record, SLEET_HELD_BY_DEFROST);
    incident->opened_at_ms = (int64_t)wire_get_word(&record);
    wire_get_bytes(&record, TAG_DIGITS);
    wire_get_varint(&ack);
    incident->acked_ms = (int64_t)wire_get_word(&ack);
    incident->acked_by = wire_get_bytes(&ack, ack.left);
    return incident->worst && sleet_alert_unpack(wire_get_bytes(&record, record.left), &incident->latest);
}

bool sleet_incidents_list(sleet_incidents *incidents, bool open, sleet_str device, size_t skip, size_t count,
                          sleet_incident_page *page, sleet_error *err)
{
    sleet_command command = begin(incidents, list_script);
    sleet_command_add_words(&command, open ? "open" : "past");
    sleet_command_addf(&command, "%zu", skip);
    sleet_command_addf(&command, "%zu", skip + count - 1);
    if (device.data)
        add_tag(&command, device);
    const redisReply *reply = call_for_list(incidents, &command, err);
    if (!reply)
        return false;
    for (size_t i = 1; i + 2 < reply->elements; i += 3) {
        sleet_incident incident;
        if (!read_incident(&reply->element[i], open, &incident))
            return sleet_fail(err, SLEET_ERR_FATAL, "an incident in " SLEET_NOTIFY_KEY "records is damaged",
                              incidents->topology);
        sleet_buf_append(&incidents->items, &incident, sizeof incident);
    }
    *page = (sleet_incident_page){(const sleet_incident *)incidents->items.data,
                                  incidents->items.len / sizeof(sleet_incident),
                                  (size_t)reply->element[0]->integer};
    return true;
}

static bool check_note(const char *what, const char *text, sleet_error *err)
{
    return !text || strlen(text) <= SLEET_NOTE_BYTES_MAX ||
           sleet_fail(err, SLEET_ERR_CONFIG, "%s is longer than %d bytes", what, SLEET_NOTE_BYTES_MAX);
}

bool sleet_incidents_ack(sleet_incidents *incidents, sleet_str target, const char *by, sleet_buf *acked,
                         sleet_error *err)
{
    if (!check_note("the name", by, err))
        return false;
    sleet_buf signature = {0};
    wire_put_word(&signature, (uint64_t)sleet_wall_ms());
    sleet_buf_append_text(&signature, by);
    sleet_command command = begin(incidents, ack_script);
    sleet_command_add(&command, target);
    add_tag(&command, target);
    sleet_command_add(&command, sleet_buf_str(&signature));
    add_new_revision(&command);
    redisReply *reply = sleet_link_call(incidents->link, &command, err);
    sleet_buf_free(&signature);
    if (!reply)
        return false;

    bool found = reply->elements > 0;
    for (size_t i = 0; i < reply->elements; i++) {
        sleet_append_line(acked, sleet_reply_str(reply->element[i]), SLEET_ALERT_TEXT_BYTES_MAX);
        sleet_buf_append_text(acked, "\n");
    }
    if (reply->type == REDIS_REPLY_INTEGER)
        sleet_reject(err, "over", "incident %.*s is already over", (int)target.len, target.data);
    else if (!found)
        sleet_reject(err, "unknown", "\"%.*s\" is neither an open incident nor a device that has one",
                     (int)target.len, target.data);
    freeReplyObject(reply);
    return found;
}

static bool check_silence(const sleet_silence *silence, sleet_error *err)
{
    const char *patterns[] = {silence->scope.device, silence->scope.location, silence->scope.type};
    bool has_scope = false;
    for (size_t i = 0; i < SLEET_COUNT(patterns); i++) {
        if (patterns[i] && !*patterns[i])
            return sleet_fail(err, SLEET_ERR_CONFIG, "a silence's pattern is empty");
        if (!check_note("a pattern", patterns[i], err))
            return false;
        has_scope = has_scope || patterns[i];
    }
    if (!has_scope)
        return sleet_fail(err, SLEET_ERR_CONFIG,
                          "a silence needs a device, a location or a type; '*' is any");
    int64_t length_ms = silence->until_ms - silence->from_ms;
    if (length_ms <= 0 || length_ms > SLEET_SILENCE_DAYS_MAX * DAY_MS)
        return sleet_fail(err, SLEET_ERR_CONFIG, "a silence lasts from 1ms to %dd", SLEET_SILENCE_DAYS_MAX);
    return check_note("the name", silence->by, err) && check_note("the reason", silence->reason, err);
}

bool sleet_incidents_silence(sleet_incidents *incidents, const sleet_silence *silence, sleet_buf *id,
                             sleet_error *err)
{
    if (!check_silence(silence, err))
        return false;
    size_t id_at = id->len;
    sleet_buf_printf(id, "%012" PRIx64, sleet_random() >> 16);
    sleet_silence named = *silence;
    named.id = sleet_buf_text(id) + id_at;
    sleet_buf value = {0};
    sleet_buf_printf(&value, "%0*" PRId64, SILENCE_END_DIGITS, named.until_ms);
    sleet_silence_pack(&named, &value);

    sleet_command command = begin(incidents, silence_script);
    sleet_command_add(&command, sleet_str_of(named.id));
    sleet_command_add(&command, sleet_buf_str(&value));
    sleet_command_addf(&command, "%" PRId64, sleet_wall_ms());
    sleet_command_addf(&command, "%d", SLEET_SILENCES_MAX);
    add_new_revision(&command);
    long long added = 0;
    bool ok = call_for_number(incidents, &command, &added, err);
    sleet_buf_free(&value);
    return ok &&
           (added || sleet_fail(err, SLEET_ERR_CONFIG, "there are %d silences already", SLEET_SILENCES_MAX));
}

bool sleet_incidents_unsilence(sleet_incidents *incidents, const char *id, sleet_error *err)
{
    sleet_command command = begin(incidents, unsilence_script);
    sleet_command_add(&command, sleet_str_of(id));
    add_new_revision(&command);
    long long removed = 0;
    return call_for_number(incidents, &command, &removed, err) &&
           (removed || sleet_reject(err, "unknown", "there is no silence \"%.100s\"", id));
}

static void read_controls(const redisReply *reply, sleet_controls *controls)
{
    const redisReply *silences = reply->element[1];
    const redisReply *acks = reply->element[2];
    sleet_controls_clear(controls);
    controls->revision = strtoull(reply->element[0]->str, NULL, 10);
    controls->reset_ms = strtoll(reply->element[3]->str, NULL, 10);
    for (size_t i = 0; i < silences->elements; i++) {
        wire_reader value = wire_read(sleet_reply_str(silences->element[i]));
        wire_get_bytes(&value, SILENCE_END_DIGITS);
        sleet_controls_add_silence(controls, wire_get_bytes(&value, value.left));
    }
    for (size_t i = 0; i + 1 < acks->elements; i += 2) {
        wire_reader value = wire_read(sleet_reply_str(acks->element[i + 1]));
        sleet_controls_add_ack(controls, sleet_reply_str(acks->element[i]),
                               (sleet_severity)wire_get_bounded(&value, SLEET_SEVERITY_CRITICAL));
    }
}

bool sleet_incidents_controls(sleet_incidents *incidents, sleet_controls *controls, sleet_error *err)
{
    sleet_command command = begin(incidents, controls_script);
    sleet_command_addf(&command, "%" PRIu64, controls->revision);
    redisReply *reply = sleet_link_call(incidents->link, &command, err);
    if (!reply)
        return false;
    if (reply->elements > 0)
        read_controls(reply, controls);
    freeReplyObject(reply);
    return true;
}

bool sleet_incidents_refuse(sleet_incidents *incidents, const sleet_refusal *refusal, sleet_error *err)
{
    const sleet_str texts[] = {refusal->channel, refusal->recipient, refusal->subject, refusal->cause};
    sleet_buf value = {0};
    wire_put_signed(&value, refusal->at_ms);
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        wire_put_str(&value, texts[i]);
    sleet_command command = begin(incidents, refuse_script);
    sleet_command_add(&command, sleet_buf_str(&value));
    sleet_command_addf(&command, "%d", SLEET_REFUSALS_MAX - 1);
    long long unused = 0;
    bool ok = call_for_number(incidents, &command, &unused, err);
    sleet_buf_free(&value);
    return ok;
}

bool sleet_incidents_refusals(sleet_incidents *incidents, const sleet_refusal **refusals, size_t *count,
                              sleet_error *err)
{
    sleet_command command = begin(incidents, refusals_script);
    const redisReply *reply = call_for_list(incidents, &command, err);
    if (!reply)
        return false;
    for (size_t i = 0; i < reply->elements; i++) {
        wire_reader value = wire_read(sleet_reply_str(reply->element[i]));
        sleet_refusal refusal = {.at_ms = wire_get_signed(&value)};
        sleet_str *texts[] = {&refusal.channel, &refusal.recipient, &refusal.subject, &refusal.cause};
        for (size_t at = 0; at < SLEET_COUNT(texts); at++)
            *texts[at] = wire_get_str(&value);
        sleet_buf_append(&incidents->items, &refusal, sizeof refusal);
    }
    *refusals = (const sleet_refusal *)incidents->items.data;
    *count = reply->elements;
    return true;
}
