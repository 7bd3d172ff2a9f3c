#include "report/database.h"

#include "base/text.h"
#include "report/excursions.h"

/* The alerts of one device and limit, while they make up one incident. Its texts are kept in `packed`. */
struct run_of_alerts {
    sleet_incident incident;
    sleet_buf packed;
    sleet_buf acked_by;
    double limit; /* The strictest, since the rules may be relaxed while it is open. */
};

struct fold {
    struct evidence *evidence;
    struct run_of_alerts runs[2]; /* By whether the limit is the low one. */
};

static bool take_reading(void *evidence, const struct reading *reading, sleet_error *err)
{
    sleet_evidence_add_reading(evidence, reading);
    return sleet_evidence_within_bounds(evidence, 0, err);
}

static void end_run(struct fold *fold, struct run_of_alerts *run)
{
    if (run->packed.len)
        sleet_excursions_add_recorded(fold->evidence, &run->incident);
    run->packed.len = 0;
}

static void keep(struct run_of_alerts *run, const sleet_stored_alert *stored)
{
    run->packed.len = run->acked_by.len = 0;
    sleet_alert_pack(&stored->alert, &run->packed);
    sleet_alert_unpack(sleet_buf_str(&run->packed), &run->incident.latest);
    sleet_buf_append(&run->acked_by, stored->acked_by.data, stored->acked_by.len);
    run->incident.acked_by = sleet_buf_str(&run->acked_by);
    run->incident.acked_ms = stored->acked_ms;
    run->incident.latest.threshold = run->limit;
}

/* As in Redis, the device's next incident ends one whose resolution a reset or a rebuild has lost. */
static void start_run(struct fold *fold, struct run_of_alerts *run, const sleet_incident *next)
{
    sleet_incident *earlier = &run->incident;
    if (run->packed.len && earlier->is_open && sleet_str_equal(earlier->latest.device, next->latest.device)) {
        earlier->is_open = false;
        earlier->ended_at_ms = sleet_later(earlier->ended_at_ms, next->opened_at_ms);
    }
    end_run(fold, run);
    run->incident = *next;
    run->limit = NAN;
}

/* The id ends with that time, and the opening record may be from before the database was switched on. */
static int64_t opening_ms(sleet_str incident, int64_t otherwise_ms)
{
    const char *mark = memrchr(incident.data, '_', incident.len);
    sleet_json_value time;
    return mark && sleet_json_parse_number(after(incident, (size_t)(mark + 1 - incident.data)), &time) &&
                   time.kind == SLEET_JSON_I64
               ? time.i64
               : otherwise_ms;
}

static bool take_alert(void *context, const sleet_stored_alert *stored, sleet_error *err)
{
    struct fold *fold = context;
    const sleet_alert *alert = &stored->alert;
    int64_t at_ms = sleet_alert_at_ms(alert, 0);
    sleet_incident single = {.latest = *alert,
                             .worst = sleet_alert_severity(alert),
                             .opened_at_ms = opening_ms(sleet_alert_incident(alert), at_ms),
                             .ended_at_ms = at_ms};
    bool low = false;
    if (alert->late) {
        sleet_excursions_add_recorded(fold->evidence, &single);
    } else if (sleet_is_excursion(alert->type, &low)) {
        struct run_of_alerts *run = &fold->runs[low];
        sleet_incident *incident = &run->incident;
        if (!run->packed.len ||
            !sleet_str_equal(sleet_alert_incident(&incident->latest), sleet_alert_incident(alert)))
            start_run(fold, run, &single);
        run->limit = (low ? fmax : fmin)(run->limit, alert->threshold);
        incident->worst = single.worst > incident->worst ? single.worst : incident->worst;
        incident->is_open = !sleet_alert_is_resolved(alert);
        incident->ended_at_ms = at_ms;
        keep(run, stored);
    }
    return sleet_evidence_within_bounds(fold->evidence, 0, err);
}

bool sleet_evidence_read_database(struct evidence *evidence, sleet_error *err)
{
    const sleet_history_range readings = {evidence->device, evidence->from_ms - EVIDENCE_MARGIN_MS,
                                          evidence->to_ms + EVIDENCE_MARGIN_MS};
    /* An excursion may begin long before the days asked for, and end long after them. */
    const sleet_history_range alerts = {evidence->device, INT64_MIN, INT64_MAX};
    struct fold fold = {.evidence = evidence};
    sleet_history_reader *reader = sleet_history_reader_open(evidence->topology, err);
    bool ok = reader && sleet_history_readings(reader, &readings, take_reading, evidence, err) &&
              sleet_history_alerts(reader, &alerts, take_alert, &fold, err);
    sleet_history_reader_close(reader);
    for (size_t i = 0; i < SLEET_COUNT(fold.runs); i++) {
        end_run(&fold, &fold.runs[i]);
        sleet_buf_free(&fold.runs[i].packed);
        sleet_buf_free(&fold.runs[i].acked_by);
    }
    return ok;
}
