/* Listing and acknowledging incidents. They are stored in two ranked lists, which filters other than by
 * device must walk. */
#include "api/call.h"
#include "base/text.h"
#include "codec/members.h"

/* Redis does nothing else during one page, and a request stops after a bounded number of them. */
#define SCAN_PAGE 500
#define SCAN_MAX 20000

/* Ranks shift between two reads, so pages overlap. */
#define OVERLAP 32

enum list {
    LIST_OPEN,
    LIST_PAST,
    LIST_COUNT,
};

struct walk {
    unsigned lists; /* These three have a bit for each value that is wanted. */
    unsigned severities;
    unsigned acknowledged;
    sleet_str device;
    sleet_str location;
    sleet_str type;
    int64_t from_ms;
    int64_t to_ms;

    size_t room;
    size_t scanned;
    bool more;
    enum list list;
    int64_t last_ms; /* The sort key of the last one passed in that list. */
    sleet_buf last_id;
};

static const char *const list_names[] = {"FIRING", "RESOLVED", NULL};

static int64_t sort_time(const sleet_incident *incident)
{
    return incident->is_open ? incident->opened_at_ms : incident->ended_at_ms;
}

/* Redis ranks by time and then by the id's bytes, both downward. */
static bool is_ahead(const struct walk *walk, const sleet_incident *incident)
{
    if (sort_time(incident) != walk->last_ms)
        return sort_time(incident) < walk->last_ms;
    return compare_texts(sleet_alert_incident(&incident->latest), sleet_buf_str(&walk->last_id)) < 0;
}

static bool matches(sleet_str wanted, sleet_str text)
{
    return !wanted.data || sleet_str_equal(wanted, text);
}

static bool is_wanted(const struct walk *walk, const sleet_incident *incident)
{
    const sleet_alert *latest = &incident->latest;
    return matches(walk->device, latest->device) && matches(walk->location, latest->location) &&
           matches(walk->type, latest->type) && (walk->severities >> (incident->worst - 1) & 1) &&
           (walk->acknowledged >> (incident->acked_ms != 0) & 1) && incident->opened_at_ms < walk->to_ms;
}

static bool read_page(struct call *call, const struct walk *walk, size_t rank, size_t count,
                      sleet_incident_page *page)
{
    return sleet_incidents_list(call->desk->incidents, walk->list == LIST_OPEN, walk->device, rank, count,
                                page, &call->err);
}

/* Finds the rank of the first incident that is still ahead. */
static bool seek(struct call *call, const struct walk *walk, size_t *rank)
{
    for (size_t end = walk->last_ms == INT64_MAX ? 0 : 1, probes = 0; *rank < end; probes++) {
        sleet_incident_page page;
        size_t middle = *rank + (end - *rank) / 2;
        if (!read_page(call, walk, middle, 1, &page))
            return false;
        end = probes == 0 ? page.total : end;
        if (page.count && !is_ahead(walk, page.items))
            *rank = middle + 1;
        else
            end = middle;
    }
    return true;
}

/* False when the walk of this list is over. */
static bool step(struct call *call, struct walk *walk, const sleet_incident *incident)
{
    if (!incident->is_open && incident->ended_at_ms < walk->from_ms)
        return false;
    bool wanted = is_wanted(walk, incident);
    walk->more = (wanted && walk->room == 0) || walk->scanned++ == SCAN_MAX;
    if (walk->more)
        return false;
    if (wanted) {
        sleet_incident_json(incident, call->out);
        put_comma(call->out);
        walk->room--;
    }
    sleet_str id = sleet_alert_incident(&incident->latest);
    walk->last_ms = sort_time(incident);
    walk->last_id.len = 0;
    sleet_buf_append(&walk->last_id, id.data, id.len);
    return true;
}

static bool walk_list(struct call *call, struct walk *walk)
{
    size_t rank = 0;
    if (!seek(call, walk, &rank))
        return false;
    for (sleet_incident_page page = {.count = SCAN_PAGE}; page.count == SCAN_PAGE; rank += page.count) {
        rank -= rank < OVERLAP ? rank : OVERLAP;
        if (!read_page(call, walk, rank, SCAN_PAGE, &page))
            return false;
        for (size_t i = 0; i < page.count; i++)
            if (is_ahead(walk, &page.items[i]) && !step(call, walk, &page.items[i]))
                return true;
    }
    return true;
}

static bool put_incidents(struct call *call, struct walk *walk)
{
    put_open(call->out, "incidents", "[");
    for (; walk->list < LIST_COUNT; walk->list++) {
        if ((walk->lists >> walk->list & 1) && !walk_list(call, walk))
            return false;
        if (walk->more)
            break;
        walk->last_ms = INT64_MAX;
    }
    put_close(call->out, "]");
    return true;
}

static struct walk walk_of_all(void)
{
    return (struct walk){
        .lists = ~0U, .severities = ~0U, .acknowledged = ~0U, .room = API_LIMIT_MAX, .last_ms = INT64_MAX};
}

bool sleet_put_device_incidents(struct call *call, sleet_str device, int64_t from_ms, int64_t to_ms,
                                bool *complete)
{
    struct walk walk = walk_of_all();
    walk.device = device;
    walk.from_ms = from_ms;
    walk.to_ms = to_ms;
    bool ok = put_incidents(call, &walk);
    *complete = !walk.more;
    sleet_buf_free(&walk.last_id);
    return ok;
}

static bool read_walk(struct call *call, struct walk *walk)
{
    static const char *const severities[] = {"MEDIUM", "HIGH", "CRITICAL", NULL};
    static const char *const truths[] = {"false", "true", NULL};
    walk->device = sleet_parameter(call, "deviceId");
    walk->location = sleet_parameter(call, "location");
    walk->type = sleet_parameter(call, "type");
    struct cursor cursor = {.number = INT64_MAX};
    sleet_buf storage = {0};
    bool ok = sleet_parameter_choices(call, "status", list_names, &walk->lists) &&
              sleet_parameter_choices(call, "severity", severities, &walk->severities) &&
              sleet_parameter_choices(call, "acknowledged", truths, &walk->acknowledged) &&
              sleet_parameter_period(call, &walk->from_ms, &walk->to_ms) &&
              sleet_parameter_limit(call, &walk->room) && sleet_parameter_cursor(call, &cursor, &storage);
    walk->list = sleet_str_equal(cursor.first, sleet_str_of(list_names[LIST_PAST])) ? LIST_PAST : LIST_OPEN;
    walk->last_ms = cursor.number;
    sleet_buf_append(&walk->last_id, cursor.second.data, cursor.second.len);
    sleet_buf_free(&storage);
    return ok;
}

bool sleet_list_incidents(struct call *call)
{
    struct walk walk = walk_of_all();
    bool ok = read_walk(call, &walk) && put_incidents(call, &walk);
    if (ok && walk.more)
        sleet_put_next(call->out, &(struct cursor){walk.last_ms, sleet_str_of(list_names[walk.list]),
                                                   sleet_buf_str(&walk.last_id)});
    else
        sleet_put_next(call->out, NULL);
    sleet_buf_free(&walk.last_id);
    return ok;
}

bool sleet_acknowledge(struct call *call)
{
    enum {
        INCIDENT,
        DEVICE,
        BY,
        MEMBERS
    };
    static const char *const names[MEMBERS + 1] = {"incidentId", "deviceId", "by"};
    const char *texts[MEMBERS] = {0};
    sleet_arena storage = {0};
    sleet_buf lines = {0};
    bool ok = sleet_read_body(call, names, texts, &storage) && sleet_check_signed(call, texts[BY]);
    const char *target = texts[INCIDENT] ? texts[INCIDENT] : texts[DEVICE];
    if (ok && (!target || (texts[INCIDENT] && texts[DEVICE])))
        ok = sleet_fail(&call->err, SLEET_ERR_CONFIG, "give either incidentId or deviceId");
    else if (ok)
        ok = sleet_incidents_ack(call->desk->incidents, sleet_str_of(target), texts[BY], &lines, &call->err);

    int64_t count = 0;
    for (size_t i = 0; i < lines.len; i++)
        count += lines.data[i] == '\n';
    put_integer(call->out, "acknowledged", count);
    sleet_buf_free(&lines);
    sleet_arena_free(&storage);
    return ok;
}
