#include "client/pmuctl/top/source.h"

#include "client/pmuctl/target.h"

/* The keyboard waits while a read does. */
#define READ_TIMEOUT_MS 3000

static const char *standing_name(const struct source *source)
{
    return source->context->options.words[0];
}

static bool open_own(struct source *source, struct pmud_error *error)
{
    struct context *context = source->context;

    if (standing_name(source) || source->own)
        return true;

    const struct options *options = &context->options;
    struct pmud_spec *spec = pmud_spec_new();

    options_set_events(options, &options->events, spec);
    target_set(options, spec);
    for (size_t i = 0; i < options->cgroups.count; i++)
        pmud_spec_add_cgroup(spec, options->cgroups.items[i]);
    pmud_spec_set_inherit(spec, !options->no_inherit);
    pmud_spec_set_pinned(spec, options->pinned);
    pmud_set_timeout(context->pmud, PMUD_DEFAULT_TIMEOUT_MS);
    source->own = pmud_open(context->pmud, spec, error);
    pmud_spec_free(spec);
    return source->own;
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
        struct pmud_query query = {source->own ? source->own : standing_name(source), source->by,
                                   true, 0};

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

    if (!reading)
        complain("%s", error.message);
    return reading;
}

json_t *source_requested(const struct source *source)
{
    const char *name = source->own ? source->own : standing_name(source);
    json_auto_t *result = context_call(source->context, "session.list", NULL);
    json_t *session;
    size_t i;

    json_array_foreach (json_object_get(result, "sessions"), i, session) {
        if (strcmp(member_text(session, "session"), name) == 0)
            return json_incref(json_object_get(session, "events"));
    }
    return NULL;
}

bool source_regroup(struct source *source)
{
    if (source->by == PMUD_BY_TOTAL || source->by == PMUD_BY_CGROUP)
        return false;
    source->by = source->by == PMUD_BY_NODE ? PMUD_BY_CPU : source->by + 1;
    return true;
}

void source_free(struct source *source)
{
    free(source->own);
}
