#include "daemon/session/values.h"

#include <math.h>

/* With more of its span left out than this, a sum is partial. The error covers anything less. */
#define MOST_WAITING 0.01
/* About what a core can do, for where nothing else is known. */
#define MOST_EVENTS_PER_NS 10

/* An estimator that gets its first turn fills in the time that it waited before the span, too. */
static double late_fill(const struct total *span, double waited_ns)
{
    return waited_ns > 0 ? u128_to_double(span->value) * waited_ns /
                               (u128_to_double(span->enabled_ns) + waited_ns)
                         : 0;
}

void sum_add(struct sum *sum, const struct total *now, const struct total *earlier)
{
    struct total span = *now;

    if (earlier) {
        total_subtract(&span, earlier);
        span.estimates += earlier->waiting_ns > now->waiting_ns;
        doubt_add(&span.edge_doubt, earlier->edge_doubt);
        span.edge_doubt.variance += square(late_fill(&span, earlier->waiting_ns - now->waiting_ns));
        span.waiting_ns = fmax(span.waiting_ns - earlier->waiting_ns, 0);
    }
    if (!span.estimates)
        span.doubt = span.edge_doubt = (struct doubt){0};
    total_add(&sum->span, &span);
    sum->running_ns += u128_to_double(now->running_ns);
    if (u128_is_zero(now->running_ns) && !u128_is_zero(now->enabled_ns))
        sum->obstacles |= gaps_causes(&now->gaps) & ~gap_bit(GAP_NO_TURN);
    if (!u128_is_zero(span.enabled_ns) || sum->obstacles)
        sum->due = true;
}

void sum_add_level(struct sum *sum, const struct total *now)
{
    int64_t level = (int64_t)now->value.low;

    if (!now->present)
        return;
    sum->span.present = true;
    gaps_add(&sum->span.gaps, &now->gaps);
    if (now->gaps.count || (sum->has_level && level <= sum->level))
        return;
    sum->has_level = true;
    sum->level = level;
}

/* In the event's unit. */
static double value_of(const struct selected_event *event, const struct sum *sum)
{
    /* Dividing keeps a sensor's thousandths as they were written. */
    if (selected_event_is_level(event))
        return (double)sum->level / round(1 / event->scale);
    return u128_to_double(sum->span.value) * event->scale;
}

static struct quantity real(double number)
{
    return isfinite(number) ? (struct quantity){.kind = QUANTITY_REAL, .real = number}
                            : (struct quantity){.kind = QUANTITY_NULL};
}

static bool has_whole_scale(const struct selected_event *event)
{
    return event->scale >= 1 && event->scale < 0x1p32 && event->scale == (uint32_t)event->scale;
}

static struct quantity scaled(const struct selected_event *event, struct u128 count)
{
    int64_t product = 0;

    if (count.high || !has_whole_scale(event) ||
        __builtin_mul_overflow(count.low, (uint32_t)event->scale, &product))
        return real(u128_to_double(count) * event->scale);
    return (struct quantity){.kind = QUANTITY_INTEGER, .integer = product};
}

static bool awaits_turns(const struct sum *sum)
{
    return sum->span.waiting_ns > MOST_WAITING * u128_to_double(sum->span.enabled_ns);
}

/* What the event counted at another time, or in so short a life, says nothing about the span. */
static bool has_seen_too_little(const struct sum *sum)
{
    if (!sum->span.estimates)
        return false;
    if (u128_is_zero(sum->span.running_ns) && !u128_is_zero(sum->span.enabled_ns))
        return true;
    return !sum->span.has_sample && sum->running_ns < ESTIMATOR_SAMPLE_NS;
}

static gap_set causes_of(const struct sum *sum, enum reading_status status)
{
    if (status != READING_PARTIAL && status != READING_NOT_COUNTED)
        return 0;

    gap_set causes = gaps_causes(&sum->span.gaps);

    /* A span in which its target slept has no gap of its own. */
    if (!causes && status == READING_NOT_COUNTED)
        causes = sum->obstacles;
    if (!causes || awaits_turns(sum))
        causes |= gap_bit(GAP_NO_TURN);
    return causes;
}

static enum reading_status status_of(const struct selected_event *event, const struct sum *sum)
{
    if (event->reason || !sum->span.present)
        return READING_UNSUPPORTED;
    if (selected_event_is_level(event) && !sum->has_level)
        return READING_NOT_COUNTED;
    if (sum->due && sum->running_ns == 0)
        return READING_NOT_COUNTED;
    if (has_seen_too_little(sum) && u128_is_zero(sum->span.value))
        return READING_NOT_COUNTED;
    if (sum->span.gaps.count || awaits_turns(sum))
        return READING_PARTIAL;
    return sum->span.estimates ? READING_ESTIMATED : READING_EXACT;
}

struct reading_cell values_of_counter(const struct selected_event *event, const struct sum *sum)
{
    struct reading_cell cell = {
        .status = status_of(event, sum),
        .enabled_s = u128_to_double(sum->span.enabled_ns) / 1e9,
        .running_s = u128_to_double(sum->span.running_ns) / 1e9,
    };

    cell.causes = causes_of(sum, cell.status);
    cell.gaps = sum->span.gaps.count;
    if (cell.status >= READING_NOT_COUNTED)
        return cell;
    if (selected_event_is_level(event))
        cell.value = real(value_of(event, sum));
    else
        cell.value = scaled(event, sum->span.value);
    return cell;
}

/* In counts. */
static double error_of(const struct sum *sum)
{
    const struct total *span = &sum->span;
    double enabled_ns = u128_to_double(span->enabled_ns);
    struct doubt doubt = span->doubt;

    doubt_add(&doubt, span->edge_doubt);

    double error = doubt_bound(doubt);

    if (span->waiting_ns > 0 && enabled_ns > 0)
        error += u128_to_double(span->value) * span->waiting_ns / enabled_ns;
    if (has_seen_too_little(sum))
        error += MOST_EVENTS_PER_NS * fmax(enabled_ns - u128_to_double(span->running_ns), 0);
    return error;
}

void values_of_counter_line(const struct selected_event *event, const struct sum *sum,
                            struct reading_line *line)
{
    *line = (struct reading_line){
        .name = event->name,
        .unit = event->unit,
        .reason = event->reason,
        .is_level = selected_event_is_level(event),
        .total = values_of_counter(event, sum),
    };
    if (line->total.status >= READING_NOT_COUNTED || !sum->span.estimates)
        return;

    double error = ceil(error_of(sum));

    line->estimated = true;
    line->raw = scaled(event, sum->span.raw);
    line->error = error < 0x1p63 ? scaled(event, (struct u128){.low = (uint64_t)error})
                                 : real(error * event->scale);
}

static const struct selected_event *input_event(const struct metric_inputs *inputs, size_t index)
{
    return &inputs->selection->events[inputs->metric->inputs[index]];
}

static double evaluate(const struct metric_inputs *inputs, const double *values)
{
    return formula_evaluate(inputs->metric->formula, values, inputs->duration_s);
}

/* Returns the weakest status. */
static enum reading_status gather(const struct metric_inputs *inputs, const struct sum *sums,
                                  double *values)
{
    enum reading_status weakest = inputs->metric->reason ? READING_UNSUPPORTED : READING_EXACT;

    for (size_t i = 0; i < inputs->metric->input_count; i++) {
        const struct sum *sum = &sums[inputs->columns[i]];
        enum reading_status status = status_of(input_event(inputs, i), sum);

        values[i] = value_of(input_event(inputs, i), sum);
        /* The event belongs to another type of core than this key's, and adds nothing. */
        if (inputs->metric->adds_core_types && !sum->span.present &&
            !input_event(inputs, i)->reason)
            continue;
        weakest = status > weakest ? status : weakest;
    }
    return weakest;
}

struct reading_cell values_of_metric(const struct metric_inputs *inputs, const struct sum *sums)
{
    double values[SELECTION_INPUTS_MAX];
    struct reading_cell cell = {.status = gather(inputs, sums, values)};

    if (cell.status == READING_PARTIAL || cell.status == READING_NOT_COUNTED) {
        for (size_t i = 0; i < inputs->metric->input_count; i++) {
            const struct sum *sum = &sums[inputs->columns[i]];

            cell.causes |= causes_of(sum, status_of(input_event(inputs, i), sum));
        }
    }
    if (cell.status < READING_NOT_COUNTED)
        cell.value = real(evaluate(inputs, values));
    return cell;
}

/* Takes the inputs' errors as independent. Those of one group mostly cancel, so it errs wide. */
static double metric_error(const struct metric_inputs *inputs, const struct sum *sums)
{
    double values[SELECTION_INPUTS_MAX];
    double variance = 0;

    gather(inputs, sums, values);

    double middle = evaluate(inputs, values);

    for (size_t i = 0; i < inputs->metric->input_count; i++) {
        double value = values[i];

        values[i] += error_of(&sums[inputs->columns[i]]) * input_event(inputs, i)->scale;
        variance += pow(evaluate(inputs, values) - middle, 2);
        values[i] = value;
    }
    return sqrt(variance);
}

void values_of_metric_line(const struct metric_inputs *inputs, const struct sum *sums,
                           struct reading_line *line)
{
    *line = (struct reading_line){.name = inputs->metric->name,
                                  .unit = inputs->metric->unit,
                                  .formula = inputs->metric->text,
                                  .reason = inputs->metric->reason,
                                  .total = values_of_metric(inputs, sums)};
    for (size_t i = 0; i < inputs->metric->input_count; i++) {
        line->estimated |= sums[inputs->columns[i]].span.estimates > 0;
        line->reason = line->reason ? line->reason : input_event(inputs, i)->reason;
    }
    line->estimated &= line->total.status < READING_NOT_COUNTED;
    if (line->estimated)
        line->error = real(metric_error(inputs, sums));
}
