#include "daemon/methods/emit_reading.h"

#include <stdio.h>

#include "daemon/rpc/emit.h"

#define US_DECIMALS 6
#define NS_DECIMALS 9

const char *const reading_by_names[] = {
    [READING_BY_TOTAL] = "total",     [READING_BY_CPU] = "cpu",
    [READING_BY_CORE] = "core",       [READING_BY_PACKAGE] = "package",
    [READING_BY_NODE] = "node",       [READING_BY_CGROUP] = "cgroup",
    [READING_BY_PROCESS] = "process", NULL,
};

static const char *const status_names[] = {
    [READING_EXACT] = "exact",
    [READING_ESTIMATED] = "estimated",
    [READING_PARTIAL] = "partial",
    [READING_NOT_COUNTED] = "not_counted",
    [READING_UNSUPPORTED] = "unsupported",
};

static void emit_quantity(struct buffer *out, const char *key, struct quantity quantity)
{
    if (quantity.kind == QUANTITY_INTEGER)
        emit_integer(out, key, quantity.integer);
    else if (quantity.kind == QUANTITY_REAL)
        emit_real(out, key, quantity.real);
    else
        emit_null(out, key);
}

static void emit_core(struct buffer *out, const struct reading_key *key)
{
    char text[32];

    snprintf(text, sizeof(text), "%d:%d", key->number, key->core);
    emit_text(out, NULL, text);
}

static void emit_keys(struct buffer *out, const struct reading *reading)
{
    emit_open(out, "keys", '[');
    for (size_t i = 0; i < reading->key_count; i++) {
        if (reading->by == READING_BY_CGROUP)
            emit_path(out, NULL, reading->keys[i].cgroup);
        else if (reading->by == READING_BY_CORE)
            emit_core(out, &reading->keys[i]);
        else
            emit_integer(out, NULL, reading->keys[i].number);
    }
    emit_close(out, ']');
    if (reading->by != READING_BY_PROCESS)
        return;
    emit_open(out, "names", '[');
    for (size_t i = 0; i < reading->key_count; i++)
        emit_path(out, NULL, reading->keys[i].command);
    emit_close(out, ']');
}

static void emit_cpu_counts(struct buffer *out, const struct reading *reading)
{
    emit_open(out, "cpu_counts", '[');
    for (size_t i = 0; i < reading->key_count; i++)
        emit_integer(out, NULL, reading->keys[i].cpus);
    emit_close(out, ']');
}

static void emit_values(struct buffer *out, const struct reading_line *line, size_t count)
{
    emit_open(out, "values", '[');
    for (size_t i = 0; i < count; i++)
        emit_quantity(out, NULL, line->cells[i].value);
    emit_close(out, ']');
}

static void emit_statuses(struct buffer *out, const struct reading_line *line, size_t count)
{
    emit_open(out, "statuses", '[');
    for (size_t i = 0; i < count; i++)
        emit_text(out, NULL, status_names[line->cells[i].status]);
    emit_close(out, ']');
}

static void emit_key_times(struct buffer *out, const struct reading_line *line, size_t count)
{
    emit_open(out, "enabled_values", '[');
    for (size_t i = 0; i < count; i++)
        emit_real(out, NULL, line->cells[i].enabled_s);
    emit_close(out, ']');
    emit_open(out, "running_values", '[');
    for (size_t i = 0; i < count; i++)
        emit_real(out, NULL, line->cells[i].running_s);
    emit_close(out, ']');
}

static void emit_units(struct buffer *out, const struct reading_line *line, size_t count)
{
    emit_open(out, "units", '[');
    for (size_t i = 0; i < count; i++)
        emit_text(out, NULL, line->units[i].text[0] ? line->units[i].text : NULL);
    emit_close(out, ']');
}

static bool has_cells(const struct reading *reading, const struct reading_line *line)
{
    return reading->by != READING_BY_TOTAL && line->total.status != READING_UNSUPPORTED;
}

static bool has_key_times(const struct reading *reading, const struct reading_line *line)
{
    return has_cells(reading, line) &&
           (reading->counts_tasks || line->statuses_differ || line->total.status != READING_EXACT);
}

static void emit_causes(struct buffer *out, const char *key, gap_set causes)
{
    emit_open(out, key, '[');
    for (enum gap_cause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        if (causes & gap_bit(cause))
            emit_text(out, NULL, gap_name(cause));
    emit_close(out, ']');
}

static void emit_gaps(struct buffer *out, const struct reading *reading,
                      const struct reading_line *line)
{
    CLEANUP(buffer_free) struct buffer reason = {0};

    if (line->reason)
        buffer_append_text(&reason, line->reason);
    for (enum gap_cause cause = 0; cause < GAP_CAUSE_COUNT; cause++)
        if (line->causes & gap_bit(cause))
            buffer_printf(&reason, "%s%s", reason.length ? "; " : "", gap_text(cause));
    if (reason.failed)
        out->failed = true;
    emit_text(out, "reason", buffer_text(&reason));
    emit_causes(out, "causes", line->total.causes);
    if (!has_cells(reading, line))
        return;
    emit_open(out, "cause_values", '[');
    for (size_t i = 0; i < reading->key_count; i++)
        emit_causes(out, NULL, line->cells[i].causes);
    emit_close(out, ']');
}

/* What counters and metrics have in common. */
static void open_line(struct buffer *out, const struct reading *reading,
                      const struct reading_line *line)
{
    emit_open(out, line->name, '{');
    emit_text(out, "status", status_names[line->total.status]);
    emit_quantity(out, "value", line->total.value);
    if (has_cells(reading, line)) {
        emit_values(out, line, reading->key_count);
        if (line->statuses_differ)
            emit_statuses(out, line, reading->key_count);
    }
    emit_optional_text(out, "unit", line->unit);
    emit_optional_text(out, "formula", line->formula);
    if (line->causes)
        emit_gaps(out, reading, line);
    else
        emit_optional_text(out, "reason", line->reason);
    if (line->estimated)
        emit_quantity(out, "error", line->error);
}

static void emit_gap_counts(struct buffer *out, const struct reading *reading,
                            const struct reading_line *line)
{
    emit_integer(out, "gaps", (int64_t)line->total.gaps);
    if (!has_cells(reading, line))
        return;
    emit_open(out, "gap_values", '[');
    for (size_t i = 0; i < reading->key_count; i++)
        emit_integer(out, NULL, (int64_t)line->cells[i].gaps);
    emit_close(out, ']');
}

static void emit_counter(struct buffer *out, const struct reading *reading,
                         const struct reading_line *line)
{
    open_line(out, reading, line);
    if (line->is_level)
        emit_text(out, "kind", "level");
    if (line->estimated)
        emit_quantity(out, "raw", line->raw);
    if (line->total.status != READING_UNSUPPORTED && !line->is_level) {
        emit_real(out, "enabled_s", line->total.enabled_s);
        emit_real(out, "running_s", line->total.running_s);
    }
    emit_optional_text(out, "scope", line->scope);
    if (line->units && has_cells(reading, line))
        emit_units(out, line, reading->key_count);
    if (line->causes)
        emit_gap_counts(out, reading, line);
    if (!line->is_level && has_key_times(reading, line))
        emit_key_times(out, line, reading->key_count);
    emit_close(out, '}');
}

static void emit_skipped(struct buffer *out, const struct reading *reading)
{
    emit_open(out, "skipped", '[');
    for (size_t i = 0; i < reading->skipped_count; i++)
        emit_path(out, NULL, reading->skipped[i]);
    emit_close(out, ']');
}

void emit_reading(struct buffer *out, const struct reading *reading)
{
    emit_text(out, "session", reading->session);
    emit_fixed(out, "started", reading->started_ns / NS_PER_US, US_DECIMALS);
    emit_fixed(out, "time", reading->time_ns / NS_PER_US, US_DECIMALS);
    emit_fixed(out, "elapsed_s", reading->elapsed_ns, NS_DECIMALS);
    emit_text(out, "by", reading_by_names[reading->by]);
    if (reading->by != READING_BY_TOTAL)
        emit_keys(out, reading);
    if (reading->by == READING_BY_CORE || reading->by == READING_BY_PACKAGE ||
        reading->by == READING_BY_NODE)
        emit_cpu_counts(out, reading);
    emit_open(out, "counters", '{');
    for (size_t i = 0; i < reading->counter_count; i++)
        emit_counter(out, reading, &reading->counters[i]);
    emit_close(out, '}');
    emit_open(out, "metrics", '{');
    for (size_t i = 0; i < reading->metric_count; i++) {
        open_line(out, reading, &reading->metrics[i]);
        emit_close(out, '}');
    }
    emit_close(out, '}');
    if (reading->skipped_count)
        emit_skipped(out, reading);
    if (reading->isolated)
        emit_cpus(out, "isolated", reading->isolated);
}

void emit_unsupported(struct buffer *out, const struct selection *selection)
{
    emit_open(out, "unsupported", '{');
    for (size_t i = 0; i < selection->event_count; i++)
        emit_optional_text(out, selection->events[i].name, selection->events[i].reason);
    for (size_t i = 0; i < selection->metric_count; i++)
        emit_optional_text(out, selection->metrics[i].name, selection->metrics[i].reason);
    emit_close(out, '}');
}
