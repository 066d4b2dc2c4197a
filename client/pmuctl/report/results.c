#include "client/pmuctl/report/results.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "client/pmuctl/notes.h"

const struct result_series *results_find(const struct results *results, const char *name,
                                         const char *cgroup)
{
    for (size_t i = 0; i < results->series_count; i++) {
        const struct result_series *series = &results->series[i];

        if (strcmp(series->name, name) == 0 && same_text(series->cgroup, cgroup))
            return series;
    }
    return NULL;
}

const struct result *results_at(const struct result_series *series, size_t key)
{
    if (key == PMUD_TOTAL)
        return series->total.runs ? &series->total : NULL;
    if (key >= series->key_count || !series->by_key[key].runs)
        return NULL;
    return &series->by_key[key];
}

bool results_is_empty(const struct result_series *series)
{
    return !series->total.runs && !series->key_count;
}

enum pmud_status results_status(const struct result_series *series)
{
    enum pmud_status weakest = PMUD_STATUS_EXACT;

    if (series->total.runs)
        return series->total.status;
    for (size_t i = 0; i < series->key_count; i++) {
        if (series->by_key[i].status > weakest)
            weakest = series->by_key[i].status;
    }
    return weakest;
}

double result_spread(const struct result *result)
{
    if (result->runs < 2 || result->value == 0)
        return 0;
    return sqrt(result->squares / (result->runs - 1) / result->runs) / fabs(result->value);
}

bool result_is_count(const struct result *result)
{
    return *result->text && !result->text[strspn(result->text, "0123456789")];
}

static struct result_series *find_or_add_series(struct results *results, const char *name,
                                                const char *cgroup)
{
    const struct result_series *found = results_find(results, name, cgroup);

    if (found)
        return &results->series[found - results->series];

    struct result_series *series = APPEND(results->series, results->series_count);

    *series = (struct result_series){.name = copy_text(name), .cgroup = copy_text(cgroup)};
    return series;
}

/* Looks among the first `searched` keys, at `likely` first, since keys seldom change. */
static size_t find_or_add_key(struct results *results, const struct result_key *key, size_t likely,
                              size_t searched)
{
    for (size_t i = 0; i < searched; i++) {
        size_t index = (likely + i) % searched;

        if (strcmp(results->keys[index].id, key->id) == 0 &&
            same_text(results->keys[index].name, key->name))
            return index;
    }
    *APPEND(results->keys, results->key_count) =
        (struct result_key){copy_text(key->id), copy_text(key->name), key->cpus};
    return results->key_count - 1;
}

static struct result *result_for_key(struct result_series *series, size_t key)
{
    while (series->key_count <= key)
        *APPEND(series->by_key, series->key_count) = (struct result){0};
    return &series->by_key[key];
}

static void replace_text(char **text, const char *new_text)
{
    free(*text);
    *text = copy_text(new_text);
}

static bool copy_result(struct result *result, const struct pmud_series *series, size_t key)
{
    enum pmud_status status = pmud_series_status(series, key);
    const char *text = pmud_series_text(series, key);

    if (result->runs && result->status < status)
        return false;
    *result = (struct result){
        .runs = 1,
        .status = status,
        .value = pmud_series_value(series, key),
        .error = key == PMUD_TOTAL ? pmud_series_error(series) : NAN,
        .enabled_s = pmud_series_enabled_s(series, key),
        .running_s = pmud_series_running_s(series, key),
    };
    if (text)
        memcpy(result->text, text, strnlen(text, sizeof(result->text) - 1));
    return true;
}

/* `keys` has the index of each of the reading's keys, or that of the placement's thread. */
static void copy_series(struct result_series *series, const struct pmud_series *from,
                        const size_t *keys, size_t key_count, const struct placement *placement)
{
    const char *reason = pmud_series_reason(from);
    bool unsupported = pmud_series_status(from, PMUD_TOTAL) == PMUD_STATUS_UNSUPPORTED;
    bool is_part = placement->thread || placement->keys_only;

    if (unsupported || !is_part) {
        if (!copy_result(&series->total, from, PMUD_TOTAL))
            return;
        replace_text(&series->reason, reason ? reason : placement->remark);
    } else if (reason) {
        replace_text(&series->reason, reason);
    }
    replace_text(&series->unit, pmud_series_unit(from));
    series->run = placement->run;
    for (size_t i = 0; i < key_count && !unsupported; i++)
        copy_result(result_for_key(series, keys[i]), from, placement->thread ? PMUD_TOTAL : i);
}

static int by_falling_value(const void *left, const void *right, void *series)
{
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    double first = fmax(pmud_series_value(series, a), -1);
    double second = fmax(pmud_series_value(series, b), -1);

    if (first != second)
        return first < second ? 1 : -1;
    return a < b ? -1 : 1;
}

/* Processes are many and have no order of their own, so the busiest come first. To free(). */
static size_t *order_keys(const struct pmud_reading *reading)
{
    size_t count = pmud_reading_key_count(reading);
    size_t *order = or_exit(calloc(count + 1, sizeof(*order)));

    for (size_t i = 0; i < count; i++)
        order[i] = i;
    for (size_t i = 0;
         pmud_reading_by(reading) == PMUD_BY_PROCESS && i < pmud_reading_counter_count(reading);
         i++) {
        const struct pmud_series *counter = pmud_reading_counter(reading, i);

        if (pmud_series_status(counter, PMUD_TOTAL) != PMUD_STATUS_UNSUPPORTED) {
            qsort_r(order, count, sizeof(*order), by_falling_value, (void *)counter);
            break;
        }
    }
    return order;
}

static size_t *add_keys(struct results *results, const struct pmud_reading *reading,
                        const struct placement *placement, size_t *count)
{
    size_t known = results->key_count;

    *count = placement->thread ? 1 : pmud_reading_key_count(reading);

    size_t *keys = or_exit(calloc(*count + 1, sizeof(*keys)));

    if (placement->thread) {
        keys[0] = find_or_add_key(results, placement->thread, 0, known);
        return keys;
    }

    size_t *order = order_keys(reading);

    for (size_t place = 0, likely = 0; place < *count; place++) {
        size_t i = order[place];
        struct result_key key = {(char *)pmud_reading_key(reading, i),
                                 (char *)pmud_reading_key_name(reading, i),
                                 pmud_reading_key_cpus(reading, i)};

        keys[i] = find_or_add_key(results, &key, likely, known);
        likely = keys[i] + 1;
    }
    free(order);
    return keys;
}

static void add_target_note(struct results *results, const char *note)
{
    if (*note && !strings_has(&results->target_notes, note))
        strings_add(&results->target_notes, note);
}

static void set_elapsed(struct results *results, double seconds)
{
    results->elapsed_s = (struct result){.runs = 1, .value = seconds};
}

void results_add(struct results *results, const struct pmud_reading *reading,
                 const struct placement *placement)
{
    CLEANUP(buffer_free) struct buffer notes = {0};
    bool is_first = results->series_count == 0;
    bool is_whole = !placement->thread && !placement->cgroup && !placement->omit;
    size_t key_count;
    CLEANUP(free_pointer) size_t *keys = add_keys(results, reading, placement, &key_count);

    replace_text(&results->json, is_first && is_whole ? pmud_reading_json(reading) : NULL);
    results->time = pmud_reading_time(reading);
    if (!results->elapsed_s.runs)
        set_elapsed(results, pmud_reading_elapsed_s(reading));
    if (pmud_reading_by(reading) != PMUD_BY_TOTAL)
        results->by = pmud_reading_by(reading);
    if (placement->thread)
        results->by_thread = true;
    for (size_t i = 0; i < series_count(reading); i++) {
        const struct pmud_series *from = series_at(reading, i);

        if (same_text(pmud_series_name(from), placement->omit))
            continue;

        struct result_series *series =
            find_or_add_series(results, pmud_series_name(from), placement->cgroup);

        series->kind = i < pmud_reading_counter_count(reading) ? SERIES_COUNTER : SERIES_METRIC;
        if (pmud_series_is_level(from))
            series->kind = SERIES_LEVEL;
        copy_series(series, from, keys, key_count, placement);
    }
    notes_on_target(reading, &notes);
    add_target_note(results, buffer_text(&notes));
}

void results_reserve(struct results *results, const char *name)
{
    find_or_add_series(results, name, NULL);
}

void results_reserve_keys(struct results *results, const struct strings *ids)
{
    for (size_t i = 0; i < ids->count; i++)
        find_or_add_key(results, &(struct result_key){.id = ids->items[i]}, 0, 0);
}

void results_add_time(struct results *results, const char *name, uint64_t ns, const char *reason,
                      unsigned run)
{
    struct result_series *series = find_or_add_series(results, name, NULL);
    struct result *total = &series->total;
    double seconds = (double)ns / (double)NS_PER_S;

    series->kind = SERIES_TIME;
    series->run = run;
    replace_text(&series->unit, "ns");
    replace_text(&series->reason, reason);
    replace_text(&results->json, NULL);
    *total = (struct result){.runs = 1, .error = NAN, .enabled_s = seconds, .running_s = seconds};
    if (reason) {
        total->status = PMUD_STATUS_NOT_COUNTED;
        total->value = NAN;
    } else {
        total->value = (double)ns;
        snprintf(total->text, sizeof(total->text), "%" PRIu64, ns);
    }
}

void results_set_span(struct results *results, uint64_t ns)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    results->time = (double)now.tv_sec + (double)now.tv_nsec / (double)NS_PER_S;
    set_elapsed(results, (double)ns / (double)NS_PER_S);
}

static double bound_of(const struct result *result)
{
    return result->status == PMUD_STATUS_EXACT ? 0 : result->error;
}

/* By Welford's method. One run without a value leaves the mean without one. */
static void average(struct result *mean, const struct result *run)
{
    if (!run->runs)
        return;
    if (!mean->runs) {
        *mean = *run;
        return;
    }

    double runs = ++mean->runs;
    double distance = run->value - mean->value;
    bool is_count = result_is_count(mean) && result_is_count(run);

    mean->error = hypot(bound_of(mean) * (runs - 1), bound_of(run)) / runs;
    if (run->status > mean->status)
        mean->status = run->status;
    if (mean->status == PMUD_STATUS_EXACT)
        mean->error = NAN;
    mean->value += distance / runs;
    mean->squares += distance * (run->value - mean->value);
    mean->enabled_s += (run->enabled_s - mean->enabled_s) / runs;
    mean->running_s += (run->running_s - mean->running_s) / runs;
    if (isnan(mean->value))
        *mean->text = '\0';
    else
        snprintf(mean->text, sizeof(mean->text), is_count ? "%.0f" : "%.15g", mean->value);
}

void results_average(struct results *mean, const struct results *run)
{
    CLEANUP(free_pointer) size_t *keys = or_exit(calloc(run->key_count + 1, sizeof(*keys)));
    size_t known = mean->key_count;

    mean->time = run->time;
    mean->by = run->by;
    mean->by_thread = run->by_thread;
    average(&mean->elapsed_s, &run->elapsed_s);
    for (size_t i = 0; i < run->key_count; i++)
        keys[i] = find_or_add_key(mean, &run->keys[i], i, known);
    for (size_t i = 0; i < run->series_count; i++) {
        const struct result_series *from = &run->series[i];
        struct result_series *series = find_or_add_series(mean, from->name, from->cgroup);

        series->kind = from->kind;
        series->run = from->run;
        replace_text(&series->unit, from->unit);
        if (from->reason)
            replace_text(&series->reason, from->reason);
        average(&series->total, &from->total);
        for (size_t key = 0; key < from->key_count; key++)
            average(result_for_key(series, keys[key]), &from->by_key[key]);
    }
    for (size_t i = 0; i < run->target_notes.count; i++)
        add_target_note(mean, run->target_notes.items[i]);
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->series_count; i++) {
        struct result_series *series = &results->series[i];

        free(series->name);
        free(series->cgroup);
        free(series->unit);
        free(series->reason);
        free(series->by_key);
    }
    for (size_t i = 0; i < results->key_count; i++) {
        free(results->keys[i].id);
        free(results->keys[i].name);
    }
    free(results->series);
    free(results->keys);
    strings_free(&results->target_notes);
    free(results->json);
    *results = (struct results){0};
}
