#include "client/pmuctl/top/source.h"

#include "client/pmuctl/target.h"

/* The keyboard waits while a read does. */
#define READ_TIMEOUT_MS 3000

static const char *standing_name(const struct source *source)
{
    return source->context->options.words[0];
}

const struct opened_cgroup *source_opened(const struct source *source)
{
    return source->depth ? &source->opened[source->depth - 1] : NULL;
}

/* The cgroup's name may hold what a glob takes for more. */
static void add_opened(struct pmud_spec *spec, const struct opened_cgroup *opened)
{
    CLEANUP(buffer_free) struct buffer pattern = {0};

    for (const char *letter = opened->path; *letter; letter++)
        buffer_printf(&pattern, strchr("*?[", *letter) ? "[%c]" : "%c", *letter);
    if (opened->by == PMUD_BY_CGROUP)
        buffer_append_text(&pattern, "/*");
    pmud_spec_add_cgroup(spec, or_exit(pattern.failed ? NULL : pattern.data));
    pmud_spec_set_processes(spec, opened->by == PMUD_BY_PROCESS);
}

static void copy_standing(struct pmud_spec *spec, const json_t *listed)
{
    const json_t *events = json_object_get(listed, "events");

    for (size_t i = 0; i < json_array_size(events); i++)
        pmud_spec_add_events(spec, json_string_value(json_array_get(events, i)));
    pmud_spec_set_cpus(spec, json_string_value(json_object_get(listed, "cpus")));
}

/* `opened` is NULL for the target of the command line. Returns the session's name, or NULL. */
static char *open_session(const struct source *source, const struct opened_cgroup *opened,
                          struct pmud_error *error)
{
    const struct options *options = &source->context->options;
    struct pmud_spec *spec = pmud_spec_new();

    options_set_events(options, &options->events, spec);
    target_set(options, spec);
    if (standing_name(source))
        copy_standing(spec, source->listed);
    if (opened)
        add_opened(spec, opened);
    for (size_t i = 0; !opened && i < options->cgroups.count; i++)
        pmud_spec_add_cgroup(spec, options->cgroups.items[i]);
    pmud_spec_set_inherit(spec, !options->no_inherit);
    pmud_spec_set_pinned(spec, options->pinned);
    pmud_set_timeout(source->context->pmud, PMUD_DEFAULT_TIMEOUT_MS);

    char *name = pmud_open(source->context->pmud, spec, error);

    pmud_spec_free(spec);
    return name;
}

static bool open_own(struct source *source, struct pmud_error *error)
{
    if (source->own || (standing_name(source) && !source->depth))
        return true;
    source->own = open_session(source, source_opened(source), error);
    return source->own;
}

static void close_session(const struct source *source, char *name)
{
    if (name)
        pmud_close(source->context->pmud, name, NULL);
    free(name);
}

static bool has_cgroups(const struct source *source, const char *session)
{
    struct pmud_query query = {session, PMUD_BY_CGROUP, false, 0};
    struct pmud_reading *reading = pmud_read(source->context->pmud, &query, NULL);
    bool has_keys = reading && pmud_reading_key_count(reading);

    pmud_reading_free(reading);
    return has_keys;
}

bool source_open_cgroup(struct source *source, const char *path, enum pmud_by by,
                        struct pmud_error *error)
{
    struct opened_cgroup opened = {(char *)path, by};
    char *name = open_session(source, &opened, error);

    if (name && by == PMUD_BY_CGROUP && !has_cgroups(source, name)) {
        char *childless = name;

        opened.by = PMUD_BY_PROCESS;
        name = open_session(source, &opened, error);
        close_session(source, childless);
    }
    if (!name)
        return false;
    close_session(source, source->own);
    source->own = name;
    opened.path = copy_text(path);
    *APPEND(source->opened, source->depth) = opened;
    return true;
}

void source_go_back(struct source *source)
{
    char *inner = source->own;

    free(source->opened[--source->depth].path);
    source->own = NULL;
    /* Opening before closing keeps the counters running. The next read tells of a failure. */
    open_own(source, NULL);
    close_session(source, inner);
}

static bool reconnect(struct source *source, struct pmud_error *error)
{
    if (source->disconnected) {
        free(source->own);
        source->own = NULL;
        source->disconnected = !pmud_reconnect(source->context->pmud, error);
    }
    return !source->disconnected;
}

struct pmud_reading *source_read(struct source *source, struct pmud_error *error)
{
    struct pmud_reading *reading = NULL;

    if (reconnect(source, error) && open_own(source, error)) {
        struct pmud_query query = {source->own ? source->own : standing_name(source),
                                   source->depth ? source_opened(source)->by : source->by, true, 0};

        pmud_set_timeout(source->context->pmud, READ_TIMEOUT_MS);
        reading = pmud_read(source->context->pmud, &query, error);
    }
    source->disconnected |= !reading && error->code == PMUD_ERROR_DISCONNECTED;
    return reading;
}

static enum pmud_target find_target(const struct source *source)
{
    const struct options *options = &source->context->options;
    enum pmud_target target = PMUD_TARGET_CPUS;

    if (options->cgroups.count)
        target = PMUD_TARGET_CGROUPS;
    else if (options->id_count)
        target = PMUD_TARGET_PROCESS;

    /* If this fails, so does the read that follows, and that one says why. */
    struct pmud_listing *listing =
        standing_name(source) ? pmud_list(source->context->pmud, NULL) : NULL;

    for (size_t i = 0; listing && i < pmud_listing_count(listing); i++) {
        if (strcmp(pmud_listing_session(listing, i), standing_name(source)) == 0)
            target = pmud_listing_target(listing, i);
    }
    pmud_listing_free(listing);
    return target;
}

static void apply_defaults(struct options *options)
{
    if (options->word_count)
        return;
    if (!options->events.count)
        strings_add(&options->events, "basic,ipc");
    if (options->by == PMUD_BY_CGROUP && !options->cgroups.count)
        strings_add(&options->cgroups, "*");
}

static json_t *find_listed(const struct source *source)
{
    const char *name = source->own ? source->own : standing_name(source);
    json_auto_t *result = context_call(source->context, "session.list", NULL);
    json_t *session;
    size_t i;

    json_array_foreach (json_object_get(result, "sessions"), i, session) {
        if (strcmp(member_text(session, "session"), name) == 0)
            return json_incref(session);
    }
    return NULL;
}

struct pmud_reading *source_start(struct source *source, struct context *context)
{
    static const enum pmud_by natural[] = {[PMUD_TARGET_CPUS] = PMUD_BY_CPU,
                                           [PMUD_TARGET_PROCESS] = PMUD_BY_TOTAL,
                                           [PMUD_TARGET_CGROUPS] = PMUD_BY_CGROUP};
    struct pmud_error error;

    source->context = context;
    apply_defaults(&context->options);
    if (!context_connect(context))
        return NULL;
    source->by = context->options.has_by ? context->options.by : natural[find_target(source)];

    struct pmud_reading *reading = source_read(source, &error);

    if (reading)
        source->listed = find_listed(source);
    else
        complain("%s", error.message);
    return reading;
}

json_t *source_requested(const struct source *source)
{
    return json_incref(json_object_get(source->listed, "events"));
}

bool source_regroup(struct source *source)
{
    if (source->by < PMUD_BY_CPU || source->by > PMUD_BY_NODE)
        return false;
    source->by = source->by == PMUD_BY_NODE ? PMUD_BY_CPU : source->by + 1;
    return true;
}

void source_free(struct source *source)
{
    while (source->depth)
        free(source->opened[--source->depth].path);
    free(source->opened);
    json_decref(source->listed);
    free(source->own);
}
