#include "client/pmuctl/stat/request.h"

#include "base/ascii.h"
#include "client/pmuctl/stat/discover.h"
#include "client/pmuctl/target.h"
#include "events/perf_names.h"

const char *const time_event_names[] = {"duration_time", "user_time", "system_time"};

#define PERF_DEFAULT_EVENTS                                                                        \
    "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,"         \
    "branch-misses"

/* What each -d adds. */
static const char *const detailed_events[] = {
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
    "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
    "L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

/* One name, taken out of its group. */
struct member {
    /* With the modifiers of its group and of the options, and as it was typed. */
    char *text, *typed;
    /* Which of the options' events it comes from. */
    size_t source;
    bool in_group;
    const char *cgroup;
};

struct members {
    struct member *items;
    size_t count;
};

static void members_free(struct members *members)
{
    for (size_t i = 0; i < members->count; i++) {
        free(members->items[i].text);
        free(members->items[i].typed);
    }
    free(members->items);
}

bool request_counts_command(const struct options *options)
{
    return options->word_count && !target_is_named(options);
}

/* TIME_EVENT_COUNT if it is none. */
static enum time_event find_time_event(const char *name)
{
    enum time_event time = 0;

    while (time < TIME_EVENT_COUNT && !ascii_equal_nocase(name, time_event_names[time]))
        time++;
    return time;
}

/* The daemon says what is wrong with a name, so here a malformed one only has no modifiers. */
static struct event_name parse_leniently(const char *text)
{
    struct event_name name;
    struct error ignored;

    if (!event_name_parse(text, &name, &ignored))
        return (struct event_name){0};
    event_name_cut_modifiers(&name);
    return name;
}

/* The kernel's clocks ignore a mode, so with one they would be unsupported. */
static char *with_mode(const char *text, enum event_mode mode)
{
    struct event_name name = parse_leniently(text);
    struct perf_event generic;
    struct buffer result = {0};
    bool is_clock = perf_event_find(name.base, &generic) && generic.filter == MODE_FILTER_IGNORED;

    buffer_append_text(&result, text);
    if (name.mode == MODE_ALL && !is_clock)
        buffer_append_text(&result, event_mode_suffix(mode));
    return or_exit(result.failed ? NULL : result.data);
}

static bool add_members(struct members *members, const char *text, size_t source,
                        enum event_mode mode)
{
    struct event_group group;
    struct error error;

    if (!event_name_is_group(text)) {
        *APPEND(members->items, members->count) =
            (struct member){with_mode(text, mode), copy_text(text), source, false, NULL};
        return true;
    }
    if (!event_group_parse(text, &group, &error))
        return COMPLAIN("%s", error.message);
    while (event_group_next(&group)) {
        char *typed = or_exit(strndup(group.member, group.typed_length));

        *APPEND(members->items, members->count) =
            (struct member){with_mode(group.member, mode), typed, source, true, NULL};
    }
    return true;
}

/* What the options ask for besides -e and -M. */
static void list_implied_events(const struct options *options, struct buffer *list)
{
    bool is_perf_format = options->format == FORMAT_PERF_CSV || options->format == FORMAT_PERF_JSON;
    bool has_events = options->events.count || options->topdown;

    if (options->no_events) {
        if (!is_perf_format)
            buffer_append_text(list, "duration_time,user_time,system_time");
        return;
    }
    if (options->topdown)
        buffer_append_text(list, options->topdown_level > 1 ? "topdown,topdown-l2" : "topdown");
    if (!has_events && options->metrics_only)
        buffer_append_text(list, "ipc,branch-miss-ratio");
    else if (!has_events)
        buffer_append_text(list, is_perf_format || options->detail ? PERF_DEFAULT_EVENTS : "basic");
    for (size_t i = 0; i < options->detail && i < ARRAY_LENGTH(detailed_events); i++)
        buffer_printf(list, ",%s", detailed_events[i]);
}

static bool is_intels_topdown_event(const char *base)
{
    static const char *const names[] = {"slots", "topdown-bad-spec", "topdown-fe-bound",
                                        "topdown-be-bound"};

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (ascii_equal_nocase(base, names[i]))
            return true;
    }
    return false;
}

/* One of Intel's events has the name of a portable metric. Beside the others, the event is meant.
 */
static void prefer_topdown_event(struct members *members)
{
    static const char name[] = "topdown-retiring";
    bool has_others = false;

    for (size_t i = 0; i < members->count; i++) {
        if (is_intels_topdown_event(parse_leniently(members->items[i].text).base))
            has_others = true;
    }
    for (size_t i = 0; i < members->count && has_others; i++) {
        char **text = &members->items[i].text;
        struct buffer event = {0};

        if (!ascii_equal_nocase(parse_leniently(*text).base, name) || strchr(*text, '/'))
            continue;
        buffer_printf(&event, "cpu/%s/%s", name, *text + strlen(name));
        free(*text);
        *text = or_exit(event.failed ? NULL : event.data);
    }
}

static bool gather_members(struct members *members, const struct options *options)
{
    CLEANUP(buffer_free) struct buffer implied = {0};
    size_t length;

    for (size_t i = 0; i < options->events.count && !options->no_events; i++) {
        if (!add_members(members, options->events.items[i], i, options->mode))
            return false;
    }
    prefer_topdown_event(members);
    list_implied_events(options, &implied);

    const char *list = or_exit(implied.failed ? NULL : (char *)buffer_text(&implied));

    for (const char *name; (name = pmud_next_event(&list, &length));) {
        CLEANUP(free_pointer) char *text = or_exit(strndup(name, length));

        add_members(members, text, options->events.count, options->mode);
    }
    return true;
}

/*
 * Globs, and several -G in a row, name one set of cgroups for all the events. Otherwise -G is as
 * in perf: a list gives each event a cgroup of its own, and one cgroup is for the events before it.
 */
static bool cgroups_are_positional(const struct options *options)
{
    const struct cgroup_option *given = options->cgroup_options;
    size_t count = options->cgroup_option_count;

    if (!count || !options->events.count)
        return false;
    for (size_t i = 0; i < options->cgroups.count; i++) {
        if (strpbrk(options->cgroups.items[i], "*?["))
            return false;
    }
    if (count == 1 && given->paths.count > 1)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (given[i].events_before == (i ? given[i - 1].events_before : 0))
            return false;
    }
    return count > 1 || (options->all_cpus && given->events_before < options->events.count);
}

static bool assign_cgroups(struct members *members, const struct options *options)
{
    size_t first = 0;

    for (size_t i = 0; i < options->cgroup_option_count; i++) {
        const struct cgroup_option *given = &options->cgroup_options[i];
        const struct strings *paths = &given->paths;
        size_t end_source = given->events_before ? given->events_before : options->events.count;
        size_t count = 0;

        while (first + count < members->count && members->items[first + count].source < end_source)
            count++;
        if (paths->count > count)
            return COMPLAIN("-G gives each event one cgroup, as in perf, but has %zu cgroups for "
                            "%zu event%s; to count every event in each, use --for-each-cgroup",
                            paths->count, count, count == 1 ? "" : "s");
        for (size_t j = 0; j < count; j++) {
            size_t index = paths->count == 1 ? 0 : j;

            if (index < paths->count && *paths->items[index])
                members->items[first + j].cgroup = paths->items[index];
        }
        first += count;
    }
    return true;
}

static void add_report_event(struct request *request, const struct options *options,
                             const char *name, const char *label, const char *cgroup)
{
    bool repeats = options->format == FORMAT_PERF_CSV || options->format == FORMAT_PERF_JSON;

    for (size_t i = 0; i < request->event_count && !repeats; i++) {
        if (strcmp(request->events[i].name, name) == 0 &&
            same_text(request->events[i].cgroup, cgroup))
            return;
    }
    *APPEND(request->events, request->event_count) =
        (struct report_event){copy_text(name), copy_text(label), cgroup};
}

/* Adds the members from `first` on that are one name or one group, and says where they end. */
static size_t add_item(struct request *request, const struct options *options,
                       const struct members *members, size_t first)
{
    const struct member *leader = &members->items[first];
    CLEANUP(strings_free) struct strings names = {0};
    struct request_item item = {.cgroup = leader->cgroup};
    struct buffer text = {0};
    size_t next = first;

    do {
        const struct member *member = &members->items[next++];
        struct event_name name = parse_leniently(member->text);
        enum time_event time = find_time_event(name.base);

        if (time != TIME_EVENT_COUNT) {
            request->times[time] = true;
            add_report_event(request, options, time_event_names[time], member->typed, NULL);
            continue;
        }
        strings_add(&names, member->text);
        add_report_event(request, options, *name.label ? name.label : member->text,
                         *name.label ? name.label : member->typed, member->cgroup);
        if (name.pinned)
            item.pinned = true;
    } while (next < members->count && leader->in_group &&
             members->items[next].source == leader->source &&
             same_text(members->items[next].cgroup, leader->cgroup));
    if (names.count) {
        CLEANUP(free_pointer) char *joined = strings_join(&names, ",");

        buffer_printf(&text, names.count > 1 ? "{%s}" : "%s", joined);
        item.text = or_exit(text.failed ? NULL : text.data);
        *APPEND(request->items, request->item_count) = item;
    }
    return next;
}

bool request_read_events(struct request *request, const struct options *options)
{
    CLEANUP(members_free) struct members members = {0};

    if (!gather_members(&members, options))
        return false;
    request->has_own_cgroups = !options->no_events && cgroups_are_positional(options);
    if (request->has_own_cgroups && !assign_cgroups(&members, options))
        return false;
    for (size_t next = 0; next < members.count;)
        next = add_item(request, options, &members, next);
    return true;
}

/* A reading has one kind of key. So for rows of CPUs, each cgroup gets the events for its own. */
static void copy_for_each_cgroup(struct request *request)
{
    size_t item_count = request->item_count;
    size_t event_count = request->event_count;

    request->has_own_cgroups = true;
    for (size_t i = 0; i < request->each_cgroup.count; i++) {
        const char *cgroup = request->each_cgroup.items[i];

        for (size_t j = 0; j < item_count; j++) {
            struct request_item item = request->items[j];

            if (i == 0)
                request->items[j].cgroup = cgroup;
            else
                *APPEND(request->items, request->item_count) =
                    (struct request_item){copy_text(item.text), cgroup, item.pinned};
        }
        for (size_t j = 0; j < event_count; j++) {
            struct report_event event = request->events[j];

            if (find_time_event(event.name) != TIME_EVENT_COUNT)
                continue;
            if (i == 0)
                request->events[j].cgroup = cgroup;
            else
                *APPEND(request->events, request->event_count) =
                    (struct report_event){copy_text(event.name), copy_text(event.label), cgroup};
        }
    }
}

bool request_find_targets(struct request *request, const struct options *options)
{
    if (options->per_thread)
        return discover_threads(options, &request->threads, &request->thread_count);
    if (!options->each_cgroup)
        return true;
    if (!discover_cgroups(options->each_cgroup, &request->each_cgroup))
        return false;
    if (options->by != PMUD_BY_TOTAL && options->by != PMUD_BY_CGROUP)
        copy_for_each_cgroup(request);
    return true;
}

void request_free(struct request *request)
{
    for (size_t i = 0; i < request->item_count; i++)
        free(request->items[i].text);
    for (size_t i = 0; i < request->event_count; i++) {
        free(request->events[i].name);
        free(request->events[i].label);
    }
    for (size_t i = 0; i < request->thread_count; i++) {
        free(request->threads[i].id);
        free(request->threads[i].name);
    }
    free(request->items);
    free(request->events);
    free(request->threads);
    strings_free(&request->each_cgroup);
}
