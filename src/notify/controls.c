#include "notify/controls.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/wire.h"

void sleet_silence_pack(const sleet_silence *silence, sleet_buf *out)
{
    const char *texts[] = {silence->id,         silence->scope.device, silence->scope.location,
                           silence->scope.type, silence->by,           silence->reason};
    for (size_t i = 0; i < SLEET_COUNT(texts); i++)
        wire_put_str(out, sleet_str_of(texts[i] ? texts[i] : ""));
    wire_put_signed(out, silence->from_ms);
    wire_put_signed(out, silence->until_ms);
}

void sleet_controls_add_silence(sleet_controls *controls, sleet_str packed)
{
    sleet_silence silence = {0};
    const char **texts[] = {&silence.id,         &silence.scope.device, &silence.scope.location,
                            &silence.scope.type, &silence.by,           &silence.reason};
    wire_reader reader = wire_read(packed);
    for (size_t i = 0; i < SLEET_COUNT(texts); i++) {
        sleet_str text = wire_get_str(&reader);
        *texts[i] = text.len ? sleet_arena_copy(&controls->arena, text) : NULL;
    }
    silence.from_ms = wire_get_signed(&reader);
    silence.until_ms = wire_get_signed(&reader);
    if (!wire_finished(&reader) || !silence.id)
        return;
    sleet_scope_compile(&silence.scope);
    controls->silences = sleet_realloc(controls->silences, controls->silence_count + 1, sizeof silence);
    controls->silences[controls->silence_count++] = silence;
}

void sleet_controls_add_ack(sleet_controls *controls, sleet_str incident, sleet_severity severity)
{
    const char value = (char)severity;
    sleet_table_put(&controls->acks, incident, (uint32_t)sleet_hash(incident, 0), (sleet_str){&value, 1});
}

void sleet_controls_clear(sleet_controls *controls)
{
    for (size_t i = 0; i < controls->silence_count; i++)
        sleet_scope_release(&controls->silences[i].scope);
    free(controls->silences);
    sleet_table_free(&controls->acks);
    sleet_arena_free(&controls->arena);
    *controls = (sleet_controls){0};
}

const sleet_silence *sleet_controls_silence(const sleet_controls *controls, const sleet_alert *alert,
                                            int64_t at_ms)
{
    for (size_t i = 0; i < controls->silence_count; i++)
        if (at_ms < controls->silences[i].until_ms && sleet_scope_covers(&controls->silences[i].scope, alert))
            return &controls->silences[i];
    return NULL;
}

sleet_severity sleet_controls_acked(const sleet_controls *controls, const sleet_alert *alert)
{
    sleet_str incident = sleet_alert_incident(alert);
    sleet_entry *entry = sleet_table_find(&controls->acks, incident, (uint32_t)sleet_hash(incident, 0));
    return entry ? (sleet_severity)*sleet_entry_value(entry) : SLEET_SEVERITY_NONE;
}
