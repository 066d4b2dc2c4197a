#include "client/exporter/metric_sums.h"

#include <math.h>

#include "base/array.h"
#include "base/random.h"
#include "events/formula.h"

/* One metric of one reading. */
struct metric {
    const char *session;
    const struct pmud_reading *reading;
    const struct pmud_series *series;
    struct formula *formula;
    /* Of the formula's text, which a reload can change. */
    uint64_t checksum;
    size_t input_count;
    const struct pmud_series *inputs[FORMULA_INPUTS_MAX];
    bool is_level[FORMULA_INPUTS_MAX];
    struct formula_shape shape;
};

/* A sum, and the reading that it has come to. Its names follow the inputs. */
struct metric_state {
    struct metric_sum sum;
    double started;
    double elapsed_s;
    uint64_t checksum;
    size_t input_count;
    double inputs[];
};

static int compare_states(const void *left, const void *right)
{
    const struct metric_sum *first = &(*(struct metric_state *const *)left)->sum;
    const struct metric_sum *second = &(*(struct metric_state *const *)right)->sum;
    int order = strcmp(first->session, second->session);

    if (order == 0)
        order = strcmp(first->metric, second->metric);
    if (order == 0)
        order = strcmp(first->cgroup, second->cgroup);
    return order;
}

static const char *copy_name(char **room, const char *name)
{
    char *copy = *room;

    *room = stpcpy(copy, name) + 1;
    return copy;
}

/* NULL if an input has no value for this key. */
static struct metric_state *state_new(const struct metric *metric, size_t key)
{
    const char *name = pmud_series_name(metric->series);
    const char *cgroup = key == PMUD_TOTAL ? "" : pmud_reading_key(metric->reading, key);
    size_t names_size = strlen(metric->session) + strlen(name) + strlen(cgroup) + 3;
    struct metric_state *state =
        calloc(1, sizeof(*state) + metric->input_count * sizeof(double) + names_size);

    if (!state)
        return NULL;
    for (size_t i = 0; i < metric->input_count; i++) {
        state->inputs[i] = pmud_series_value(metric->inputs[i], key);
        if (isnan(state->inputs[i])) {
            free(state);
            return NULL;
        }
    }

    char *room = (char *)(state->inputs + metric->input_count);

    state->sum.session = copy_name(&room, metric->session);
    state->sum.metric = copy_name(&room, name);
    state->sum.cgroup = copy_name(&room, cgroup);
    state->sum.negative = metric->shape.can_be_negative ? 0 : NAN;
    state->sum.weight = metric->shape.kind == FORMULA_RATIO ? 0 : NAN;
    state->started = pmud_reading_started(metric->reading);
    state->elapsed_s = pmud_reading_elapsed_s(metric->reading);
    state->checksum = metric->checksum;
    state->input_count = metric->input_count;
    return state;
}

static void add_interval(struct metric_state *now, const struct metric_state *earlier,
                         const struct metric *metric)
{
    double values[FORMULA_INPUTS_MAX];

    /* A restart or a new formula begins anew, which Prometheus takes for a counter's reset. */
    if (now->started != earlier->started || now->checksum != earlier->checksum ||
        now->input_count != earlier->input_count)
        return;
    now->sum.positive = earlier->sum.positive;
    now->sum.negative = earlier->sum.negative;
    now->sum.weight = earlier->sum.weight;
    for (size_t i = 0; i < now->input_count; i++) {
        values[i] = now->inputs[i];
        if (metric->is_level[i])
            continue;
        /* A cgroup of this name was forgotten and made again between two scrapes. */
        if (now->inputs[i] < earlier->inputs[i])
            return;
        values[i] -= earlier->inputs[i];
    }

    struct formula_share share =
        formula_share(metric->formula, metric->shape, values, now->elapsed_s - earlier->elapsed_s);

    if (share.sum > 0)
        now->sum.positive += share.sum;
    else
        now->sum.negative -= share.sum;
    now->sum.weight += share.weight;
}

static void update_key(struct metric_sums *sums, const struct metric_sums *earlier,
                       const struct metric *metric, size_t key)
{
    if (!ARRAY_RESERVE(sums->states, sums->count))
        return;

    struct metric_state *state = state_new(metric, key);
    struct metric_state **found = NULL;

    if (!state)
        return;
    sums->states[sums->count++] = state;
    if (earlier->count)
        found = bsearch(&state, earlier->states, earlier->count, sizeof(state), compare_states);
    if (found)
        add_interval(state, *found, metric);
}

static bool bind_inputs(struct metric *metric)
{
    metric->input_count = formula_input_count(metric->formula);
    for (size_t i = 0; i < metric->input_count; i++) {
        metric->inputs[i] = pmud_reading_find(metric->reading, formula_input(metric->formula, i));
        if (!metric->inputs[i])
            return false;
        metric->is_level[i] = pmud_series_is_level(metric->inputs[i]);
    }
    metric->shape = formula_shape(metric->formula, metric->is_level);
    return true;
}

static void update_metric(struct metric_sums *sums, const struct metric_sums *earlier,
                          struct metric *metric)
{
    const char *text = pmud_series_formula(metric->series);
    struct error error;

    if (!text || pmud_series_status(metric->series, PMUD_TOTAL) == PMUD_STATUS_UNSUPPORTED)
        return;
    for (const char *byte = text; *byte; byte++)
        metric->checksum = random_mix(metric->checksum + (unsigned char)*byte);
    metric->formula = formula_parse(text, &error);
    if (metric->formula && bind_inputs(metric)) {
        if (pmud_reading_by(metric->reading) == PMUD_BY_CGROUP) {
            for (size_t key = 0; key < pmud_reading_key_count(metric->reading); key++)
                update_key(sums, earlier, metric, key);
        } else {
            update_key(sums, earlier, metric, PMUD_TOTAL);
        }
    }
    formula_free(metric->formula);
}

void metric_sums_update(struct metric_sums *sums, const struct snapshot *snapshot)
{
    struct metric_sums earlier = *sums;

    *sums = (struct metric_sums){0};
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct pmud_reading *reading = snapshot->readings[i];

        for (size_t j = 0; reading && j < pmud_reading_metric_count(reading); j++)
            update_metric(sums, &earlier,
                          &(struct metric){.session = snapshot->labels[i],
                                           .reading = reading,
                                           .series = pmud_reading_metric(reading, j)});
    }
    if (sums->count)
        qsort(sums->states, sums->count, sizeof(*sums->states), compare_states);
    metric_sums_free(&earlier);
}

const struct metric_sum *metric_sums_at(const struct metric_sums *sums, size_t index)
{
    return &sums->states[index]->sum;
}

void metric_sums_free(struct metric_sums *sums)
{
    for (size_t i = 0; i < sums->count; i++)
        free(sums->states[i]);
    free(sums->states);
}
