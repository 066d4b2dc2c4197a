#include "daemon/catalog/tables/table.h"

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/log.h"
#include "base/random.h"
#include "daemon/catalog/tables/entry_reader.h"
#include "events/model.h"
#include "events/name.h"

/* An entry takes about ten microseconds. */
#define ENTRIES_PER_STEP 32
#define BUCKETS 4096
#define PROBLEMS_LOGGED_MAX 10

struct row {
    struct table_entry entry;
    /* The next in its bucket. */
    struct row *next;
};

/* The general counters that any event of one type of core has. */
struct counter_range {
    const char *pmu;
    uint32_t counters;
};

struct table {
    char *name;
    /* What is compared for table_is_stale(), beside the files. */
    char *mapfile;
    char *folder;
    uint64_t stamp;

    struct entry_reader reader;
    /* The first files are the architecture's own, whose entries others name in "ArchStdEvent". */
    size_t standard_files;
    /* Those entries by their names in lower case. NULL once it is loaded. */
    json_t *standard;

    struct row **rows;
    size_t row_count;
    struct row *buckets[BUCKETS];
    struct counter_range *ranges;
    size_t range_count;
    char *problem;
    size_t problem_count;
};

static uint64_t stamp_file(uint64_t stamp, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return random_mix(stamp + 1);
    stamp = random_mix(random_mix(stamp ^ status.st_ino) ^ (uint64_t)status.st_size);
    return random_mix(random_mix(stamp ^ (uint64_t)status.st_ctim.tv_sec) ^
                      (uint64_t)status.st_ctim.tv_nsec);
}

static uint64_t stamp_files(const struct table *table)
{
    uint64_t stamp = stamp_file(stamp_file(0, table->mapfile), table->folder);

    for (size_t i = 0; i < table->reader.path_count; i++)
        stamp = stamp_file(stamp, table->reader.paths[i]);
    return stamp;
}

static bool add_if_system(void *reader, const char *folder)
{
    return strcmp(strrchr(folder, '/'), "/sys") != 0 || entry_reader_add_folder(reader, folder);
}

PRINTF_LIKE(2, 3) static bool print_new(char **out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(out, format, arguments) < 0)
        *out = NULL;
    va_end(arguments);
    return *out;
}

static bool list_files(struct table *table, const char *root, const struct table_place *place)
{
    char architecture[PATH_MAX];

    snprintf(architecture, sizeof(architecture), "%s/%s", root, place->architecture);
    if (!print_new(&table->name, "%s/%s", place->architecture, place->folder) ||
        !print_new(&table->mapfile, "%s/mapfile.csv", architecture) ||
        !print_new(&table->folder, "%s/%s", root, table->name) ||
        !entry_reader_add_folder(&table->reader, architecture))
        return false;
    table->standard_files = table->reader.path_count;
    if (*place->folder && !entry_reader_add_folder(&table->reader, table->folder))
        return false;
    return visit_table_folders(architecture, add_if_system, &table->reader);
}

struct table *table_new(const char *root, const struct table_place *place)
{
    struct table *table = calloc(1, sizeof(*table));

    assert(place->architecture);
    if (!table)
        return NULL;
    table->standard = json_object();
    if (!table->standard || !list_files(table, root, place)) {
        table_free(table);
        return NULL;
    }
    table->stamp = stamp_files(table);
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->row_count; i++) {
        table_entry_clear(&table->rows[i]->entry);
        free(table->rows[i]);
    }
    free(table->rows);
    free(table->ranges);
    json_decref(table->standard);
    entry_reader_free(&table->reader);
    free(table->problem);
    free(table->folder);
    free(table->mapfile);
    free(table->name);
    free(table);
}

static size_t bucket_of(const char *name)
{
    size_t hash = 0;

    for (; *name; name++)
        if (isalnum((unsigned char)*name))
            hash = hash * 31 + (size_t)tolower((unsigned char)*name);
    return (size_t)(random_mix(hash) % BUCKETS);
}

static struct table_entry *find_from(struct row *row, enum entry_kind kind, const char *name)
{
    for (; row; row = row->next)
        if (row->entry.kind == kind && model_names_equal(row->entry.name, name))
            return &row->entry;
    return NULL;
}

/* NULL when out of memory. */
static struct table_entry *add_row(struct table *table, enum entry_kind kind, const char *name)
{
    struct row *row = calloc(1, sizeof(*row));
    char *copy = strdup(name);

    if (!row || !copy || !ARRAY_RESERVE(table->rows, table->row_count)) {
        free(row);
        free(copy);
        return NULL;
    }
    row->entry = (struct table_entry){.kind = kind, .name = copy, .scale = 1};
    table->rows[table->row_count++] = row;

    struct row **end = &table->buckets[bucket_of(name)];

    while (*end)
        end = &(*end)->next;
    *end = row;
    return &row->entry;
}

/* A hybrid CPU has a metric once for each type of core, and its group has it once. */
static bool add_member(struct table_entry *group, const char *name)
{
    for (size_t i = 0; i < group->member_count; i++)
        if (strcasecmp(group->members[i], name) == 0)
            return true;

    const char **members = reallocarray(group->members, group->member_count + 2, sizeof(*members));

    if (!members)
        return false;
    group->members = members;
    members[group->member_count++] = name;
    members[group->member_count] = NULL;
    return true;
}

static bool add_to_groups(struct table *table, const struct table_entry *metric, const char *groups)
{
    size_t length;

    for (const char *next; groups && (next = entry_next_group(&groups, &length));) {
        char name[EVENT_NAME_MAX + 1];

        snprintf(name, sizeof(name), "%.*s", (int)length, next);

        struct table_entry *group = find_from(table->buckets[bucket_of(name)], ENTRY_GROUP, name);

        if (!group)
            group = add_row(table, ENTRY_GROUP, name);
        if (!group || !add_member(group, metric->name))
            return false;
    }
    return true;
}

static struct counter_range *find_range(const struct table *table, const char *pmu)
{
    for (size_t i = 0; i < table->range_count; i++)
        if (strcmp(table->ranges[i].pmu, pmu ? pmu : "") == 0)
            return &table->ranges[i];
    return NULL;
}

static bool widen_range(struct table *table, const struct table_entry *event)
{
    struct counter_range *range = find_range(table, event->pmu);

    if (!range) {
        if (!ARRAY_RESERVE(table->ranges, table->range_count))
            return false;
        range = &table->ranges[table->range_count++];
        *range = (struct counter_range){.pmu = event->pmu ? event->pmu : ""};
    }
    range->counters |= event->counters;
    return true;
}

/* Logs it, and keeps it in `place` unless that has one. */
static bool note_problem(struct table *table, const struct error *problem, char **place)
{
    if (++table->problem_count <= PROBLEMS_LOGGED_MAX)
        log_line("perf's table is broken: %s", problem->message);
    if (!*place)
        return print_new(place, "perf's table is broken: %s", problem->message);
    return true;
}

/* `problem` is NULL unless the entry is known to be broken. */
static bool add_entry(struct table *table, enum entry_kind kind, const char *name, json_t *fields,
                      const struct error *problem)
{
    struct table_entry *entry = add_row(table, kind, name);
    struct error cause;
    struct error located;

    if (!entry)
        return false;
    if (!problem && !table_entry_parse(entry, fields, &cause)) {
        if (cause.kind == ERROR_FAULT)
            return false;
        entry_reader_blame(&table->reader, name, cause.message, &located);
        problem = &located;
    }
    if (problem && !note_problem(table, problem, &entry->problem))
        return false;
    if (kind == ENTRY_EVENT)
        return !table_entry_is_for_cores(entry) || widen_range(table, entry);
    entry_reader_blame(&table->reader, name, "pmud cannot use its expression", &located);
    return print_new(&entry->origin, "%s", located.message) &&
           add_to_groups(table, entry, json_string_value(json_object_get(fields, "MetricGroup")));
}

/* An entry may be both an event and a metric. One that is neither, as in counter.json, only
 * informs. */
static bool add_entries(struct table *table, json_t *fields, const struct error *problem)
{
    const char *event = json_string_value(json_object_get(fields, "EventName"));
    const char *metric = json_string_value(json_object_get(fields, "MetricName"));

    if (!event && !metric)
        event = entry_name(fields);
    if (event && !add_entry(table, ENTRY_EVENT, event, fields, problem))
        return false;
    if (metric && !add_entry(table, ENTRY_METRIC, metric, fields, problem))
        return false;
    return event || metric || !problem || note_problem(table, problem, &table->problem);
}

static const char *fold_key(const char *name, char key[EVENT_NAME_MAX + 1])
{
    snprintf(key, EVENT_NAME_MAX + 1, "%s", name);
    for (char *letter = key; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return key;
}

static bool take_entry(struct table *table, json_t *fields)
{
    const char *parent = json_string_value(json_object_get(fields, "ArchStdEvent"));
    char key[EVENT_NAME_MAX + 1];
    struct error problem;

    if (!entry_name(fields) &&
        (json_object_get(fields, "EventCode") || json_object_get(fields, "MetricExpr"))) {
        entry_reader_blame(&table->reader, NULL, "it has no name", &problem);
        return note_problem(table, &problem, &table->problem);
    }
    if (table->reader.opened <= table->standard_files)
        return !entry_name(fields) ||
               json_object_set(table->standard, fold_key(entry_name(fields), key), fields) == 0;
    if (!parent)
        return add_entries(table, fields, NULL);

    json_t *standard = json_object_get(table->standard, fold_key(parent, key));

    if (standard)
        return json_object_update_missing(fields, standard) == 0 &&
               add_entries(table, fields, NULL);
    entry_reader_blame(&table->reader, parent, "the architecture has no such standard entry",
                       &problem);
    return add_entries(table, fields, &problem);
}

bool table_load_step(struct table *table)
{
    assert(!table_is_loaded(table));
    for (size_t i = 0; i < ENTRIES_PER_STEP; i++) {
        struct error problem;
        json_t *fields;
        enum entry_outcome outcome = entry_reader_next(&table->reader, &fields, &problem);
        bool taken;

        if (outcome == ENTRIES_ENDED) {
            json_decref(table->standard);
            table->standard = NULL;
            break;
        }
        if (outcome == ENTRY_READ)
            taken = take_entry(table, fields);
        else if (table->reader.opened <= table->standard_files)
            taken = note_problem(table, &problem, &table->problem);
        else
            taken = add_entries(table, fields, &problem);
        json_decref(fields);
        if (!taken)
            return false;
    }
    return true;
}

bool table_is_loaded(const struct table *table)
{
    return !table->standard;
}

bool table_is_stale(const struct table *table)
{
    return stamp_files(table) != table->stamp;
}

const char *table_name(const struct table *table)
{
    return table->name;
}

const char *table_problem(const struct table *table)
{
    return table->problem;
}

size_t table_size(const struct table *table)
{
    assert(table_is_loaded(table));
    return table->row_count;
}

const struct table_entry *table_at(const struct table *table, size_t index)
{
    assert(index < table_size(table));
    return &table->rows[index]->entry;
}

const struct table_entry *table_find(const struct table *table, enum entry_kind kind,
                                     const char *name, const struct table_entry *after)
{
    assert(table_is_loaded(table));
    if (after)
        return find_from(CONTAINER_OF(after, struct row, entry)->next, kind, name);
    return find_from(table->buckets[bucket_of(name)], kind, name);
}

/*
 * A vendor lists the counters of a thread with SMT on. Without SMT a Skylake has twice as many,
 * and an event that may use all four may then use all eight.
 */
uint32_t table_counter_limit(const struct table *table, const struct table_entry *event)
{
    const struct counter_range *range = find_range(table, event->pmu);

    return range && range->counters == event->counters ? 0 : event->counters;
}
