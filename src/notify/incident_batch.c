#include "notify/incident_batch.h"

#include <stdlib.h>

#include "base/hash.h"

/* Returns the note that this alert goes on, or a new one with no `latest`. */
static sleet_incident_note *find_note(sleet_incident_batch *batch, sleet_str incident, sleet_note_kind kind)
{
    uint32_t hash = (uint32_t)sleet_hash(incident, batch->hash_seed);
    sleet_entry *entry = sleet_table_find(&batch->last_notes, incident, hash);
    bool is_known = entry != NULL;
    if (!entry)
        entry = sleet_table_add(&batch->last_notes, incident, hash, sizeof(size_t));
    size_t *position = (size_t *)sleet_entry_value(entry);
    if (is_known && batch->notes[*position].kind == SLEET_NOTE_FIRING &&
        (kind == SLEET_NOTE_FIRING || kind == SLEET_NOTE_RESOLVED))
        return &batch->notes[*position];

    if (batch->count == batch->capacity) {
        batch->capacity = 2 * batch->capacity + 16;
        batch->notes = sleet_realloc(batch->notes, batch->capacity, sizeof *batch->notes);
    }
    *position = batch->count++;
    batch->notes[*position] = (sleet_incident_note){0};
    return &batch->notes[*position];
}

static void add(sleet_incident_batch *batch, const sleet_alert *alert, sleet_note_kind kind,
                sleet_held_by hold, int64_t at_ms)
{
    if (batch->count == 0)
        batch->hash_seed = sleet_random();
    sleet_incident_note *note = find_note(batch, sleet_alert_incident(alert), kind);
    if (!note->latest.len) {
        note->hold = hold;
        note->first_ms = note->at_ms = at_ms;
    }
    if (kind == SLEET_NOTE_RESOLVED)
        note->at_ms = at_ms;
    note->kind = kind;
    sleet_severity severity = sleet_alert_severity(alert);
    note->worst = severity > note->worst ? severity : note->worst;

    batch->bytes -= note->latest.capacity;
    note->latest.len = 0;
    sleet_alert_pack(alert, &note->latest);
    batch->bytes += note->latest.capacity;
}

void sleet_incident_batch_add(sleet_incident_batch *batch, const sleet_alert *alert, sleet_held_by hold,
                              int64_t now_ms)
{
    sleet_note_kind kind = sleet_alert_is_resolved(alert) ? SLEET_NOTE_RESOLVED : SLEET_NOTE_FIRING;
    add(batch, alert, alert->late ? SLEET_NOTE_LATE : kind, hold, sleet_alert_at_ms(alert, now_ms));
}

void sleet_incident_batch_withdraw(sleet_incident_batch *batch, const sleet_alert *alert)
{
    add(batch, alert, SLEET_NOTE_WITHDRAWN, SLEET_HELD_BY_NOTHING, 0);
}

void sleet_incident_batch_clear(sleet_incident_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        sleet_buf_free(&batch->notes[i].latest);
    free(batch->notes);
    sleet_table_free(&batch->last_notes);
    *batch = (sleet_incident_batch){0};
}
