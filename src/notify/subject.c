#include "notify/subject.h"

#include <stdlib.h>

#include "base/time_units.h"

/* An outage shorter than this hides nothing, however long ago an incident ended. */
#define MEMORY_MS (7 * DAY_MS)

/* An opening from long ago waits for its resolution until such alerts have stopped coming. */
#define OLD_CALM_MS 3000
#define OLD_WAIT_MS_MAX 60000

/* Past this, only the present state is worth a message. */
#define STEPS_FRESH_MS 60000

static uint8_t bit_of(sleet_severity severity)
{
    return (uint8_t)(1U << severity);
}

static sleet_severity highest(uint8_t bits)
{
    return bits ? (sleet_severity)(31 - __builtin_clz(bits)) : SLEET_SEVERITY_NONE;
}

static uint8_t higher(uint8_t a, sleet_severity b)
{
    return (uint8_t)(a > b ? a : b);
}

static int64_t next_minute_ms(int64_t now_ms)
{
    return (now_ms / MINUTE_MS + 1) * MINUTE_MS;
}

/* `latest` may share its copy with one of the steps. */
static void keep(sleet_subject *subject, sleet_alert **slot, sleet_alert *copy)
{
    sleet_alert *old = *slot;
    *slot = copy;
    bool is_shared = old == subject->latest;
    for (size_t i = 0; i < SLEET_COUNT(subject->steps); i++)
        is_shared = is_shared || old == subject->steps[i];
    if (!is_shared)
        free(old);
}

sleet_subject *sleet_subject_new(const sleet_situation *situation)
{
    sleet_subject *subject =
        sleet_alloc(1, sizeof *subject + situation->recipient_count * sizeof(sleet_view));
    for (size_t i = 0; i < situation->recipient_count; i++)
        subject->views[i].subject = subject;
    return subject;
}

void sleet_subject_clear(sleet_subject *subject)
{
    keep(subject, &subject->latest, NULL);
    for (size_t i = 0; i < SLEET_COUNT(subject->steps); i++)
        keep(subject, &subject->steps[i], NULL);
}

bool sleet_subject_is_open(const sleet_subject *subject)
{
    return subject->latest && !subject->latest->late && !sleet_alert_is_resolved(subject->latest);
}

bool sleet_subject_is_withdrawn(const sleet_subject *subject, const sleet_situation *situation)
{
    return subject->place.published_ms < situation->controls->reset_ms;
}

bool sleet_situation_is_long_ago(const sleet_situation *situation, const sleet_alert *alert)
{
    int64_t since_ms = sleet_later(situation->born_ms, situation->now_ms - MEMORY_MS);
    return sleet_alert_at_ms(alert, situation->now_ms) < since_ms - situation->policy->long_over_ms;
}

static bool same_incident(const sleet_alert *a, const sleet_alert *b)
{
    return sleet_str_equal(sleet_alert_incident(a), sleet_alert_incident(b));
}

static bool is_in_the_know(const sleet_view *view)
{
    return view->believes_open || view->unsure;
}

static int64_t cooldown_of(const sleet_situation *situation, const sleet_alert *alert)
{
    int64_t stated_ms = situation->policy->cooldown_ms;
    return stated_ms == SLEET_COOLDOWN_OF_RULES ? sleet_cooldown_ms(situation->cooldowns, alert) : stated_ms;
}

/* One record, and what it means for everybody. */
struct news {
    const sleet_situation *situation;
    const sleet_alert *alert;
    sleet_severity severity;
    int64_t cooldown_ms;
    bool opens;
    bool flaps;
    bool muted;
    bool long_ago;
};

/* Returns whether they have yet to hear of this very alert. */
static bool hear_firing(sleet_view *view, const struct news *news)
{
    if (news->opens && !news->flaps)
        view->peak = SLEET_SEVERITY_NONE;
    bool is_worse = news->severity > view->peak || view->unsure;
    if (view->believes_open && !is_worse)
        return false;

    bool is_cooling = news->situation->now_ms < view->told_ms + news->cooldown_ms;
    view->flapping = !is_worse && is_cooling && (view->unheard ? view->flapping : news->flaps);
    view->excused = news->muted && (!view->unheard || view->excused);
    if (news->severity <= highest(view->unheard))
        return news->opens && news->severity == highest(view->unheard);
    view->unheard |= bit_of(news->severity);
    return true;
}

/* Here alone is news dropped: of an incident that is over, for somebody who knows nothing of it. */
static void hear_end(sleet_view *view, const sleet_preferences *preferences, const struct news *news)
{
    bool is_needless = view->flapping || news->long_ago || preferences->escalate_after_ms;
    if ((view->excused && news->muted) || (is_needless && !is_in_the_know(view)))
        view->unheard = 0;
    view->flapping = false;
}

static void hear_known(sleet_view *view, const sleet_preferences *preferences, const struct news *news)
{
    bool is_open = !news->alert->late && !sleet_alert_is_resolved(news->alert);
    if (is_open && (preferences->escalate_after_ms || !sleet_preferences_want(preferences, news->alert)))
        return;
    view->believes_open = is_open;
    view->peak = higher(news->opens ? SLEET_SEVERITY_NONE : view->peak, news->severity);
    view->told_ms = news->situation->now_ms;
    view->unheard = 0;
    view->unsure = view->flapping = false;
}

/* Returns whether they have yet to hear of this very alert. */
static bool hear(sleet_view *view, const sleet_preferences *preferences, const struct news *news)
{
    if (sleet_alert_is_resolved(news->alert)) {
        hear_end(view, preferences, news);
        return false;
    }
    /* A late reading is an incident that is over at once. */
    if (news->alert->late && (news->muted || news->long_ago || preferences->escalate_after_ms))
        return false;
    return (view->believes_open || sleet_preferences_want(preferences, news->alert)) &&
           hear_firing(view, news);
}

/* Whether the subject has heard something later. */
static bool is_overtaken(const sleet_subject *subject, const sleet_alert *alert, sleet_place place)
{
    if (sleet_alert_is_resolved(alert) && !same_incident(alert, subject->latest) &&
        alert->triggered_at_ms < subject->latest->triggered_at_ms)
        return true;
    /* Added partitions move a device's records. A recreated topic repeats offsets, but not times. */
    if (place.partition != subject->place.partition)
        return place.published_ms < subject->place.published_ms;
    return place.offset <= subject->place.offset && place.published_ms <= subject->place.published_ms;
}

static bool is_repeat(const sleet_alert *a, const sleet_alert *b)
{
    return sleet_str_equal(a->id, b->id) && sleet_str_equal(a->status, b->status) &&
           sleet_str_equal(a->severity, b->severity);
}

static struct news weigh(const sleet_subject *subject, const sleet_situation *situation,
                         const sleet_alert *alert)
{
    int64_t at_ms = sleet_alert_at_ms(alert, situation->now_ms);
    bool opens = !sleet_alert_is_resolved(alert) &&
                 !(sleet_subject_is_open(subject) && same_incident(subject->latest, alert));
    int64_t cooldown_ms =
        subject->latest && !sleet_alert_is_resolved(alert) ? cooldown_of(situation, alert) : 0;
    return (struct news){
        .situation = situation,
        .alert = alert,
        .severity = sleet_alert_severity(alert),
        .cooldown_ms = cooldown_ms,
        .opens = opens,
        .flaps = opens && subject->latest && !alert->late && !situation->per_incident &&
                 at_ms - subject->fired_at_ms <= cooldown_ms,
        .muted = sleet_controls_silence(situation->controls, alert, situation->now_ms) ||
                 sleet_policy_defrosts(situation->policy, alert, at_ms),
        .long_ago = sleet_situation_is_long_ago(situation, alert),
    };
}

/* An acknowledgement covers a reopening only while nobody could tell that from the incident before. */
static bool has_ack_lapsed(const sleet_subject *subject, const sleet_situation *situation)
{
    bool is_seamless = false;
    for (size_t i = 0; i < situation->recipient_count; i++)
        is_seamless = is_seamless || subject->views[i].believes_open;
    return subject->acked && (!is_seamless || sleet_subject_is_withdrawn(subject, situation));
}

bool sleet_subject_hear(sleet_subject *subject, const sleet_situation *situation, const sleet_alert *alert,
                        sleet_place place, const bool *known)
{
    /* A sensor that fell silent during a rebuild is announced again, since nobody was paged. */
    bool repeats = subject->latest && is_repeat(subject->latest, alert);
    bool confirms = repeats && subject->presumed && !known && sleet_subject_is_open(subject);
    if (subject->latest && is_overtaken(subject, alert, place))
        return false;
    if (repeats && !confirms) {
        bool resumes = sleet_subject_is_withdrawn(subject, situation);
        if (resumes)
            subject->place = place;
        return resumes;
    }
    const struct news news = weigh(subject, situation, alert);
    bool starts_afresh = news.opens && (!news.flaps || has_ack_lapsed(subject, situation));
    bool resolves = sleet_alert_is_resolved(alert);

    /* After an upgrade or a loss of state, the opening may have been told without a trace here. */
    bool joins_midway = !subject->latest && !alert->late && situation->now_ms - place.published_ms < DAY_MS &&
                        (resolves || !sleet_str_equal(alert->id, sleet_alert_incident(alert)));
    bool is_step = false;
    for (size_t i = 0; i < situation->recipient_count; i++) {
        sleet_view *view = &subject->views[i];
        const sleet_preferences *preferences = situation->recipients[i].preferences;
        if ((joins_midway || confirms) && !preferences->escalate_after_ms &&
            sleet_preferences_want(preferences, alert)) {
            view->unsure = true;
            view->peak = (uint8_t)news.severity;
        }
        if (known && known[i])
            hear_known(view, preferences, &news);
        else
            is_step |= hear(view, preferences, &news);
    }

    keep(subject, &subject->latest, sleet_alert_copy(alert));
    if (is_step)
        keep(subject, &subject->steps[news.severity - 1], subject->latest);
    if (starts_afresh) {
        subject->opened_ms = situation->now_ms;
        subject->opened_muted = news.muted;
        subject->acked = SLEET_SEVERITY_NONE;
    }
    if (!resolves)
        subject->fired_at_ms = sleet_later(subject->fired_at_ms, sleet_alert_at_ms(alert, situation->now_ms));
    subject->presumed = known != NULL;
    subject->place = place;
    subject->heard_ms = situation->now_ms;
    return true;
}

int64_t sleet_subject_consult(sleet_subject *subject, const sleet_situation *situation)
{
    int64_t now_ms = situation->now_ms;
    subject->acked = higher(subject->acked, sleet_controls_acked(situation->controls, subject->latest));
    const sleet_silence *silence = sleet_controls_silence(situation->controls, subject->latest, now_ms);
    if (silence)
        return silence->until_ms;
    if (sleet_policy_defrosts(situation->policy, subject->latest, now_ms))
        return next_minute_ms(now_ms);

    /* Nobody could acknowledge it so far, so the time to escalation starts now. */
    if (subject->opened_muted)
        subject->opened_ms = now_ms;
    subject->opened_muted = false;
    return 0;
}

/* Whether reminders and escalation have stopped. */
static bool is_at_rest(const sleet_subject *subject, const sleet_situation *situation)
{
    return subject->acked >= sleet_alert_severity(subject->latest) ||
           sleet_subject_is_withdrawn(subject, situation);
}

/* These three leave quiet hours to the caller. */
static sleet_due news_due(const sleet_subject *subject, const sleet_situation *situation, size_t recipient,
                          int64_t muted_until_ms)
{
    const sleet_view *view = &subject->views[recipient];
    int64_t escalate_after_ms = situation->recipients[recipient].preferences->escalate_after_ms;
    if (muted_until_ms &&
        (view->excused || sleet_controls_silence(situation->controls, subject->latest, situation->now_ms)))
        return (sleet_due){muted_until_ms, false};
    if (escalate_after_ms && !is_in_the_know(view)) {
        int64_t escalate_ms =
            is_at_rest(subject, situation) ? SLEET_NEVER : subject->opened_ms + escalate_after_ms;
        if (escalate_ms > situation->now_ms)
            return (sleet_due){escalate_ms, false};
    }
    /* Asked again each minute, as the rules may change. */
    if (view->flapping && !situation->hurry)
        return (sleet_due){sleet_earlier(view->told_ms + cooldown_of(situation, subject->latest),
                                         next_minute_ms(situation->now_ms)),
                           true};
    if (!is_in_the_know(view) && sleet_situation_is_long_ago(situation, subject->latest))
        return (sleet_due){
            sleet_earlier(situation->old_ms + OLD_CALM_MS, subject->opened_ms + OLD_WAIT_MS_MAX), true};
    return (sleet_due){0, true};
}

/* No silence holds it back. But it must last a moment, or flapping would leave "resolved" as the last word.
 */
static sleet_due resolution_due(const sleet_subject *subject, const sleet_situation *situation,
                                const sleet_view *view)
{
    bool goes_now = situation->hurry || situation->per_incident || subject->heard_ms <= view->told_ms;
    return (sleet_due){goes_now ? 0 : subject->heard_ms + situation->policy->group_window_ms / 2, true};
}

static sleet_due reminder_due(const sleet_subject *subject, const sleet_situation *situation,
                              const sleet_view *view, int64_t muted_until_ms)
{
    int64_t every_ms = situation->policy->remind_every_ms;
    if (!every_ms || situation->per_incident || is_at_rest(subject, situation))
        return (sleet_due){SLEET_NEVER, false};
    return (sleet_due){sleet_later(view->told_ms + every_ms, muted_until_ms), false};
}

sleet_due sleet_subject_due(const sleet_subject *subject, const sleet_situation *situation, size_t recipient,
                            int64_t muted_until_ms)
{
    const sleet_view *view = &subject->views[recipient];
    bool is_open = sleet_subject_is_open(subject);
    sleet_severity urgency = highest(view->unheard);
    sleet_due due = {SLEET_NEVER, false};
    if (!is_open && is_in_the_know(view)) {
        due = resolution_due(subject, situation, view);
        urgency = higher(view->peak, urgency);
    } else if (view->unheard) {
        due = news_due(subject, situation, recipient, muted_until_ms);
    } else if (view->believes_open) {
        due = reminder_due(subject, situation, view, muted_until_ms);
        urgency = sleet_alert_severity(subject->latest);
    }

    const sleet_schedule *quiet_hours = &situation->recipients[recipient].preferences->quiet_hours;
    if (due.at_ms <= situation->now_ms && urgency < SLEET_SEVERITY_CRITICAL &&
        sleet_schedule_covers(quiet_hours, situation->now_ms))
        return (sleet_due){next_minute_ms(situation->now_ms), false};
    return due;
}

sleet_item sleet_subject_tell(sleet_subject *subject, const sleet_situation *situation, size_t recipient,
                              bool stepwise)
{
    sleet_view *view = &subject->views[recipient];
    bool is_open = sleet_subject_is_open(subject);
    sleet_item item = {
        .alert = subject->latest,
        .is_reminder = is_open && !view->unheard,
        .is_escalation =
            situation->recipients[recipient].preferences->escalate_after_ms && !is_in_the_know(view),
        .may_repeat = view->rewound,
    };
    view->sending_unheard = view->unheard;
    if (view->unheard) {
        const sleet_alert *first = subject->steps[__builtin_ctz(view->unheard) - 1];
        const sleet_alert *worst = subject->steps[highest(view->unheard) - 1];
        bool is_fresh = situation->now_ms - subject->opened_ms <= STEPS_FRESH_MS ||
                        (view->believes_open && situation->now_ms - subject->heard_ms <= STEPS_FRESH_MS);
        if (stepwise && (is_fresh || situation->per_incident) && same_incident(first, subject->latest) &&
            same_incident(worst, subject->latest)) {
            item.alert = first;
            view->sending_unheard = bit_of(sleet_alert_severity(first));
        } else if (!is_repeat(worst, subject->latest)) {
            item.worst = worst;
        }
    }

    int64_t at_ms = sleet_alert_at_ms(item.alert, situation->now_ms);
    view->sending = true;
    view->sending_old = at_ms < view->newest_at_ms && !item.alert->late;
    view->newest_at_ms = sleet_later(view->newest_at_ms, at_ms);
    view->told_ms = situation->now_ms;
    view->unheard &= (uint8_t)~view->sending_unheard;
    view->peak = higher(view->peak, sleet_alert_severity(item.alert));
    view->believes_open = !item.alert->late && !sleet_alert_is_resolved(item.alert);
    view->unsure = view->flapping = false;
    return item;
}

void sleet_view_settle(sleet_view *view, bool sent)
{
    if (sent)
        view->rewound = view->sending_old;
    view->sending = false;
    view->sending_unheard = 0;
}
