#include "client/pmuctl/report/lines.h"

static void add_line(struct lines *lines, const struct result_series *series, const char *label)
{
    if (results_is_empty(series) || (lines->options->metrics_only && series->kind != SERIES_METRIC))
        return;
    *APPEND(lines->items, lines->count) = (struct line){series, label};
}

/*
 * A reading has its counters in the order in which names first mention them. So the counters of a
 * category or metric are the next of those that no name on the command line stands for.
 */
void lines_arrange(struct lines *lines, const struct report_event *events, size_t event_count)
{
    const struct results *results = lines->results;
    const struct result_series *all = results->series;
    CLEANUP(free_pointer) bool *taken = or_exit(calloc(results->series_count + 1, sizeof(*taken)));

    for (size_t i = 0; i < event_count; i++) {
        const struct result_series *own = results_find(results, events[i].name, events[i].cgroup);

        if (own && own->kind != SERIES_METRIC)
            taken[own - all] = true;
    }
    for (size_t i = 0; i < event_count; i++) {
        const struct result_series *own = results_find(results, events[i].name, events[i].cgroup);
        bool found = false;

        if (own && own->kind != SERIES_METRIC) {
            add_line(lines, own, events[i].label);
            continue;
        }
        for (size_t j = 0; j < results->series_count; j++) {
            bool is_free = !taken[j] && all[j].kind != SERIES_METRIC &&
                           same_text(all[j].cgroup, events[i].cgroup);

            if (found && !is_free)
                break;
            if (is_free) {
                add_line(lines, &all[j], all[j].name);
                taken[j] = found = true;
            }
        }
    }
    for (size_t i = 0; i < results->series_count; i++) {
        if (!taken[i] && all[i].kind != SERIES_METRIC)
            add_line(lines, &all[i], all[i].name);
    }
    for (size_t i = 0; i < results->series_count; i++) {
        if (all[i].kind == SERIES_METRIC)
            add_line(lines, &all[i], all[i].name);
    }
}

bool lines_are_means(const struct lines *lines)
{
    return lines->span != SPAN_INTERVAL && lines->options->repeats > 1;
}

char *lines_key_name(const struct lines *lines, size_t key)
{
    const struct result_key *item = &lines->results->keys[key];
    struct buffer name = {0};

    if (item->name)
        buffer_printf(&name, "%s-", item->name);
    buffer_append_text(&name, item->id);
    return or_exit(name.failed ? NULL : name.data);
}
