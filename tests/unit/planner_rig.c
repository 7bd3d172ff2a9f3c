#include "planner_rig.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/wire.h"

struct rig rig;

void start(const char *policy)
{
    sleet_error err;
    rig.config = sleet_config_parse("policy.yaml", sleet_str_of(policy), &err);
    assert_non_null(rig.config);
    rig.policy = sleet_policy_read(rig.config, &err);
    assert_non_null(rig.policy);
    for (size_t i = 0; i < rig.policy->person_count; i++)
        rig.recipients[i] =
            (sleet_recipient){rig.policy->people[i].name, "", &rig.policy->people[i].preferences};
    rig.situation = (sleet_situation){.policy = rig.policy,
                                      .cooldowns = sleet_cooldowns_new(NULL, &err),
                                      .controls = &rig.controls,
                                      .recipients = rig.recipients,
                                      .recipient_count = rig.policy->person_count,
                                      .per_incident = rig.situation.per_incident,
                                      .born_ms = NOON,
                                      .now_ms = NOON};
    rig.planner = sleet_planner_new(&rig.situation);
    rig.location = "Pharmacy";
    rig.type = "HIGH_TEMPERATURE";
}

int finish(void **state)
{
    sleet_planner_free(rig.planner);
    sleet_policy_free(rig.policy);
    sleet_cooldowns_free(rig.situation.cooldowns);
    sleet_config_free(rig.config);
    sleet_controls_clear(&rig.controls);
    sleet_table_free(&rig.stored);
    sleet_buf_free(&rig.log);
    sleet_buf_free(&rig.texts);
    rig = (struct rig){0};
    return 0;
}

void save(void)
{
    sleet_buf changes = {0};
    sleet_planner_saved(rig.planner, sleet_planner_changes(rig.planner, SIZE_MAX, &changes));
    for (wire_reader reader = wire_read(sleet_buf_str(&changes)); reader.left;) {
        sleet_str key = wire_get_str(&reader);
        sleet_table_put(&rig.stored, key, (uint32_t)sleet_hash(key, 0), wire_get_str(&reader));
    }
    sleet_buf_free(&changes);
}

void restart(void)
{
    sleet_planner_free(rig.planner);
    rig.planner = sleet_planner_new(&rig.situation);
    for (size_t i = 0; i < rig.stored.count; i++) {
        sleet_entry *entry = rig.stored.entries[i];
        assert_true(entry->size == 0 ||
                    sleet_planner_restore(rig.planner, sleet_entry_key(entry), sleet_entry_str(entry)));
    }
}

void publish(size_t device, const char *severity, int64_t age_ms, enum manner manner)
{
    int64_t at_ms = rig.situation.now_ms - age_ms;
    char name[24];
    char id[40];
    snprintf(name, sizeof name, "d%zu", device);
    snprintf(id, sizeof id, "%s_%" PRId64, name, rig.offset);
    char *incident = device < DEVICES && manner != LATE ? rig.incidents[device] : NULL;
    if (incident && !*incident)
        memcpy(incident, id, sizeof id);
    const sleet_alert alert = {
        .id = sleet_str_of(id),
        .incident = sleet_str_of(incident ? incident : id),
        .status = sleet_str_of(severity ? "FIRING" : "RESOLVED"),
        .severity = sleet_str_of(severity ? severity : "MEDIUM"),
        .device = sleet_str_of(name),
        .type = sleet_str_of(rig.type),
        .location = sleet_str_of(rig.location),
        .threshold = rig.threshold,
        .triggered_at_ms = (double)at_ms,
        .late = manner == LATE,
    };
    const sleet_place place = {0, rig.offset++, rig.situation.now_ms};
    if (manner == REBUILT)
        sleet_planner_recall(rig.planner, &alert, place);
    else
        assert_true(sleet_planner_hear(rig.planner, &alert, place, NULL));
    if (incident && !severity)
        *incident = '\0';
}

void fire(size_t device, const char *severity)
{
    publish(device, severity, 0, LIVE);
}

void resolve(size_t device)
{
    publish(device, NULL, 0, LIVE);
}

/* Such as "a@10 d1:M d2:R;", with seconds since noon, and ! for a reminder or ^ for an escalation. */
static void log_letter(sleet_letter *letter)
{
    rig.last = sleet_summarise(letter->items, letter->item_count, &rig.texts);
    sleet_buf_printf(&rig.log, "%s@%" PRId64, letter->recipient->name,
                     (rig.situation.now_ms - NOON) / SECOND);
    for (const sleet_item *item = letter->items; item < letter->items + letter->item_count; item++) {
        const sleet_alert *alert = item->alert;
        if (letter->item_count <= DEVICES)
            sleet_buf_printf(&rig.log, " %.*s:%c%s%s", (int)alert->device.len, alert->device.data,
                             sleet_alert_is_resolved(alert) ? 'R' : *alert->severity.data,
                             item->is_reminder ? "!" : "", item->is_escalation ? "^" : "");
    }
    if (letter->item_count > DEVICES)
        sleet_buf_printf(&rig.log, " x%zu", letter->item_count);
    sleet_buf_append_text(&rig.log, ";");
}

void pass(int64_t ms)
{
    for (int64_t end_ms = rig.situation.now_ms + ms;;) {
        for (sleet_letter *letter; (letter = sleet_planner_take(rig.planner));) {
            log_letter(letter);
            sleet_planner_settle(rig.planner, letter, true);
        }
        if (rig.situation.now_ms == end_ms)
            return;
        int64_t due_ms = sleet_planner_due_ms(rig.planner);
        assert_true(due_ms > rig.situation.now_ms);
        rig.situation.now_ms = sleet_earlier(due_ms, end_ms);
    }
}

void silence(const char *device, int64_t ms)
{
    sleet_buf packed = {0};
    sleet_silence_pack(
        &(sleet_silence){.id = "s", .scope.device = device, .until_ms = rig.situation.now_ms + ms}, &packed);
    sleet_controls_add_silence(&rig.controls, sleet_buf_str(&packed));
    sleet_planner_review(rig.planner);
    sleet_buf_free(&packed);
}

void ack(size_t device, sleet_severity severity)
{
    sleet_controls_add_ack(&rig.controls, sleet_str_of(rig.incidents[device]), severity);
    sleet_planner_review(rig.planner);
}
