/* What main shows to other threads, and readiness and metrics as read from that. */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/figures.h"
#include "runtime/internal.h"

#define STUCK_AFTER_MS 60000

void status_set_not_ready(sleet_runtime *runtime, const char *reason)
{
    pthread_mutex_lock(&runtime->board.lock);
    snprintf(runtime->board.not_ready, sizeof runtime->board.not_ready, "%s", reason);
    pthread_mutex_unlock(&runtime->board.lock);
}

static int compare_partitions(const void *shard, const void *end)
{
    return *(const int32_t *)shard - ((const sleet_offset *)end)->partition;
}

/* -1 until the input's end is known. */
static int64_t lag_of(const board *board, int32_t shard, int64_t position)
{
    const sleet_offset *end = board->input_ends
                                  ? bsearch(&shard, board->input_ends, (size_t)board->input_end_count,
                                            sizeof *end, compare_partitions)
                                  : NULL;
    return end ? sleet_later(end->offset - position, 0) : -1;
}

/* Only between jobs. Positions are those of the last checkpoint, so lag counts what is not yet committed. */
void status_post(sleet_runtime *runtime)
{
    board *board = &runtime->board;
    size_t count = runtime->phase == PHASE_RUNNING ? runtime->shard_count : 0;
    int64_t next_timer_ms = SLEET_NEVER;
    for (size_t i = 0; i < count; i++) {
        int64_t timer = sleet_shard_next_timer(runtime->shards[i].memory);
        next_timer_ms = timer < next_timer_ms ? timer : next_timer_ms;
    }

    pthread_mutex_lock(&board->lock);
    board->next_timer_ms = next_timer_ms;
    board->shards = sleet_realloc(board->shards, count, sizeof *board->shards);
    board->shard_count = count;
    int64_t now_ms = steady_ms(runtime);
    for (size_t i = 0; i < count; i++) {
        owned_shard *shard = &runtime->shards[i];
        /* In a backlog, partitions wait for one another. */
        if (lag_of(board, shard->number, shard->saved_position) <= 0 ||
            (now_ms < runtime->full_batch_ms + STUCK_AFTER_MS && runtime->full_batch_ms && !shard->held))
            shard->advanced_ms = now_ms;
        board->shards[i] = (shard_status){shard->number, shard->saved_position, shard->advanced_ms};
    }
    if (runtime->options.until_end || next_timer_ms <= wall_ms(runtime) || !board->input_ends) {
        board->prober_poked = true;
        pthread_cond_signal(&board->prober_wake);
    }
    pthread_mutex_unlock(&board->lock);
}

bool sleet_runtime_ready(sleet_runtime *runtime, sleet_buf *reason)
{
    pthread_mutex_lock(&runtime->board.lock);
    bool ready = runtime->board.not_ready[0] == '\0';
    sleet_buf_append_text(reason, runtime->board.not_ready);
    pthread_mutex_unlock(&runtime->board.lock);
    return ready;
}

bool sleet_runtime_working(sleet_runtime *runtime, sleet_buf *reason)
{
    if (!sleet_runtime_ready(runtime, reason))
        return false;
    board *board = &runtime->board;
    int64_t stuck_ms = steady_ms(runtime) - STUCK_AFTER_MS;
    const char *problem = runtime->paused ? "the topology is inactive" : NULL;
    pthread_mutex_lock(&board->lock);
    for (size_t i = 0; !problem && i < board->shard_count; i++)
        if (board->shards[i].advanced_ms < stuck_ms)
            problem = "a shard has made no progress for a minute";
    pthread_mutex_unlock(&board->lock);
    if (problem)
        sleet_buf_append_text(reason, problem);
    return !problem;
}

bool sleet_runtime_reads_input(sleet_runtime *runtime)
{
    pthread_mutex_lock(&runtime->board.lock);
    bool running = runtime->board.shard_count > 0;
    pthread_mutex_unlock(&runtime->board.lock);
    return running && !runtime->paused;
}

void sleet_runtime_figures(sleet_runtime *runtime, sleet_figures *figures)
{
    const sleet_graph *graph = &runtime->options.topology->graph;
    board *board = &runtime->board;
    pthread_mutex_lock(&board->lock);
    for (size_t node = 0; node < graph->node_count; node++) {
        figures[node] = (sleet_figures){.lag = -1};
        for (size_t kind = 0; board->started && kind < SLEET_COUNTER_KINDS; kind++)
            figures[node].counts[kind] = sleet_engine_count(runtime->engine, node, kind);
    }
    for (size_t i = 0; i < board->shard_count; i++) {
        const shard_status *shard = &board->shards[i];
        int64_t lag = lag_of(board, shard->number, shard->position);
        sleet_figures *spout = &figures[graph->inputs[sleet_shard_input(graph, shard->number)].spout];
        if (lag >= 0)
            spout->lag = sleet_later(spout->lag, 0) + lag;
    }
    pthread_mutex_unlock(&board->lock);
}

static void write_lag(const board *board, sleet_buf *page)
{
    sleet_metric_family(page, "sleet_lag_records", "gauge", "Input records not yet in a checkpoint.");
    for (size_t i = 0; i < board->shard_count; i++) {
        const shard_status *shard = &board->shards[i];
        int64_t lag = lag_of(board, shard->number, shard->position);
        if (lag < 0)
            continue;
        char label[16];
        snprintf(label, sizeof label, "%d", shard->number);
        sleet_metric_sample(page, "sleet_lag_records", "shard", label, (double)lag);
    }
}

void sleet_runtime_metrics(sleet_runtime *runtime, sleet_buf *page)
{
    board *board = &runtime->board;
    pthread_mutex_lock(&board->lock);
    bool started = board->started;
    sleet_metric(page, "sleet_ready", "gauge", "1 while /readyz answers 200.", board->not_ready[0] == '\0');
    sleet_metric(page, "sleet_shards_owned", "gauge", "Shards in service here.", (double)board->shard_count);
    bool standby = board->shard_count == 0 && board->not_ready[0] == '\0';
    sleet_metric(page, "sleet_checkpoint_age_seconds", "gauge", "Since the last checkpoint; 0 on a standby.",
                 standby ? 0 : (double)(steady_ms(runtime) - board->committed_steady_ms) / 1000);
    write_lag(board, page);
    pthread_mutex_unlock(&board->lock);

    sleet_metric(page, "sleet_records_read_total", "counter", "Input records read, again after a recovery.",
                 (double)runtime->records_read);
    sleet_metric(page, "sleet_records_lost_total", "counter", "Offsets deleted before they were read.",
                 (double)runtime->records_lost);
    sleet_metric(page, "sleet_checkpoints_total", "counter", "Checkpoints committed.",
                 (double)runtime->checkpoints);
    sleet_metric(page, "sleet_recoveries_total", "counter", "Times the shards were brought into service.",
                 (double)runtime->recoveries);
    sleet_metric(page, "sleet_rebuilds_total", "counter", "Times a shard's state was found lost in Redis.",
                 (double)runtime->rebuilds);
    sleet_metric(page, "sleet_shards_held", "gauge", "Shards whose input waits for an outside service.",
                 (double)runtime->shards_held);
    sleet_metric(page, "sleet_active", "gauge", "0 after `sleet deactivate`.", !runtime->paused);
    if (started)
        sleet_engine_metrics(runtime->engine, page);
}
