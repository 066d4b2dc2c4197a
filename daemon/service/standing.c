#include "daemon/service/standing.h"

#include "base/log.h"
#include "daemon/methods/served_session.h"
#include "daemon/service/changes.h"
#include "daemon/service/listener.h"
#include "daemon/service/resolve.h"

struct opening {
    struct load *load;
    const struct config_session *wanted;
    /* NULL if it is unchanged or left out. */
    struct session *session;
};

struct load {
    struct standing *standing;
    struct config *config;
    size_t waiting;
    bool failed;
    struct error error;
    struct job finish;
    /* One for each of the configuration's sessions. */
    size_t opening_count;
    struct opening openings[];
};

struct standing {
    struct services services;
    standing_loaded *loaded;
    void *context;
    /* In effect. NULL until the first load has finished. */
    struct config *config;
    struct load *load;
    /* A configuration that is to be loaded once the catalog has its tables, or NULL. */
    struct config *deferred;
    struct table_waiter tables;
};

static void load_free(struct load *load)
{
    if (!load)
        return;
    for (size_t i = 0; i < load->opening_count; i++)
        session_close(load->openings[i].session);
    job_stop(load->standing->services.loop, &load->finish);
    config_free(load->config);
    free(load);
}

static void set_attribution(const struct standing *standing, const struct config *config)
{
    sessions_set_attribution(standing->services.sessions,
                             config->native_cgroups ? ATTRIBUTION_NATIVE : ATTRIBUTION_AUTO);
}

static void restore_definitions(struct standing *standing)
{
    const struct config *config = standing->load ? standing->load->config : standing->config;
    struct error error;

    if (config)
        set_attribution(standing, config);
    if (config && !resolve_restore(standing->services.catalog, config, &error))
        log_line("cannot go back to the earlier categories and metrics: %s", error.message);
}

/* Logs the error and is true if the load can do without that session. */
static bool leave_out(const struct opening *opening, const struct error *error)
{
    const struct standing *standing = opening->load->standing;
    const char *name = opening->wanted->name;
    bool mistake = error->kind == ERROR_INVALID || error->kind == ERROR_UNKNOWN_EVENT;

    if (mistake || error->kind == ERROR_FAULT || error->kind == ERROR_NOT_READY)
        return false;
    if (standing->config && (served_find_standing(standing->services.served, name) ||
                             !config_has_same_session(standing->config, opening->wanted)))
        return false;
    log_line("session \"%s\" is left out: %s", name, error->message);
    return true;
}

static void remove_missing(struct standing *standing, const struct config *after)
{
    const struct config *before = standing->config;

    for (size_t i = 0; i < before->session_count; i++)
        if (!config_find_session(after, before->sessions[i].name))
            served_remove_standing(standing->services.served, before->sessions[i].name);
    if (!config_has_same_group(before, after))
        log_line("the new socket_group takes effect at the next start");
}

/* Only a lack of memory can stop this halfway. The next reload then does the rest. */
static bool serve_opened(struct load *load)
{
    for (size_t i = 0; i < load->config->session_count; i++) {
        struct opening *opening = &load->openings[i];
        const struct config_list *events = &opening->wanted->events;

        if (opening->session &&
            !served_add_standing(load->standing->services.served, opening->session,
                                 config_items(events), events->count, &load->error))
            return error_locate(&load->error, load->config, opening->wanted->line);
        opening->session = NULL;
    }
    return true;
}

static void finish(struct job *job)
{
    struct load *load = CONTAINER_OF(job, struct load, finish);
    struct standing *standing = load->standing;

    standing->load = NULL;
    if (load->failed || !serve_opened(load)) {
        struct error error = load->error;

        load_free(load);
        restore_definitions(standing);
        standing->loaded(standing->context, &error);
        return;
    }
    if (standing->config)
        remove_missing(standing, load->config);
    resolve_warn(standing->services.catalog, load->config);
    config_free(standing->config);
    standing->config = load->config;
    free(load);
    standing->loaded(standing->context, NULL);
}

static void count_down(struct load *load)
{
    if (--load->waiting == 0)
        job_start(load->standing->services.loop, &load->finish, finish);
}

static bool competes_with_itself(const struct opening *opening, const struct error *error)
{
    const struct session *running =
        served_find_standing(opening->load->standing->services.served, opening->wanted->name);

    return running && session_is_pinned(running) && opening->wanted->pinned &&
           (error->kind == ERROR_LIMIT || error->kind == ERROR_BUSY);
}

static void on_opened(void *context, struct session *session, const struct error *error)
{
    struct opening *opening = context;
    struct load *load = opening->load;

    if (error) {
        struct error located = *error;

        if (competes_with_itself(opening, error))
            error_set(&located, error->kind,
                      "the session's old events keep their counters until the reload succeeds, so "
                      "drop them in a reload of their own first: %s",
                      error->message);
        /* This frees `error`. */
        session_close(session);
        opening->session = NULL;
        error_locate(&located, load->config, opening->wanted->line);
        if (!load->failed && !leave_out(opening, &located)) {
            load->failed = true;
            load->error = located;
        }
    }
    count_down(load);
}

static bool is_unchanged(const struct opening *opening, const struct selection *selection)
{
    const struct standing *standing = opening->load->standing;
    const struct session *running =
        served_find_standing(standing->services.served, opening->wanted->name);

    if (running && opening->wanted->cgroups.count && standing->config &&
        standing->config->native_cgroups != opening->load->config->native_cgroups)
        return false;
    return running && config_has_same_session(standing->config, opening->wanted) &&
           selections_equal(session_selection(running), selection);
}

static bool open_session(struct opening *opening, struct error *error)
{
    const struct config_session *wanted = opening->wanted;
    struct load *load = opening->load;
    const struct services *services = &load->standing->services;
    struct session_request request = {
        .id = wanted->name,
        .selection = resolve_session(services->catalog, load->config, wanted, error),
        .target = {.cpus = wanted->cpus,
                   .cgroups = config_items(&wanted->cgroups),
                   .cgroup_count = wanted->cgroups.count},
        .pinned = wanted->pinned,
        .continues = served_find_standing(load->standing->services.served, wanted->name) != NULL,
        .client = {.administrator = true},
        .standing = true,
    };

    if (!request.selection)
        return false;
    if (is_unchanged(opening, request.selection)) {
        selection_free(request.selection);
        return true;
    }
    opening->session = session_open(services->sessions, &request, on_opened, opening, error);
    if (!opening->session)
        return error_locate(error, load->config, wanted->line);
    load->waiting++;
    return true;
}

static bool open_sessions(struct load *load, struct error *error)
{
    for (size_t i = 0; i < load->config->session_count; i++) {
        struct opening *opening = &load->openings[i];

        *opening = (struct opening){.load = load, .wanted = &load->config->sessions[i]};
        if (!open_session(opening, error) && !leave_out(opening, error))
            return false;
    }
    return true;
}

static bool check_new_group(const struct standing *standing, const struct config *config,
                            struct error *error)
{
    gid_t group;

    return !standing->config || config_has_same_group(standing->config, config) ||
           listener_find_group(config, &group, error);
}

static void load_deferred(struct table_waiter *waiter)
{
    struct standing *standing = CONTAINER_OF(waiter, struct standing, tables);
    struct config *config = standing->deferred;
    struct error error;

    standing->deferred = NULL;
    if (!standing_load(standing, config, &error))
        standing->loaded(standing->context, &error);
}

/* `config` may be NULL, to drop the one that waits. */
static void defer(struct standing *standing, struct config *config)
{
    table_waiter_cancel(&standing->tables);
    config_free(standing->deferred);
    standing->deferred = config;
    if (config)
        catalog_await(standing->services.catalog, &standing->tables, load_deferred);
}

bool standing_load(struct standing *standing, struct config *config, struct error *error)
{
    struct load *load = calloc(1, sizeof(*load) + config->session_count * sizeof(struct opening));

    if (!load) {
        config_free(config);
        return FAIL_MEMORY(error);
    }
    *load = (struct load){.standing = standing,
                          .config = config,
                          .waiting = 1,
                          .opening_count = config->session_count};
    set_attribution(standing, config);
    if (!check_new_group(standing, config, error) ||
        !resolve_definitions(standing->services.catalog, config, error) ||
        !open_sessions(load, error)) {
        if (error->kind == ERROR_NOT_READY) {
            load->config = NULL;
            defer(standing, config);
        }
        load_free(load);
        restore_definitions(standing);
        return error->kind == ERROR_NOT_READY;
    }
    defer(standing, NULL);
    load_free(standing->load);
    standing->load = load;
    count_down(load);
    return true;
}

struct standing *standing_new(const struct services *services, standing_loaded *loaded,
                              void *context, struct error *error)
{
    struct standing *standing = malloc(sizeof(*standing));

    if (!standing)
        return error_no_memory(error);
    *standing = (struct standing){.services = *services, .loaded = loaded, .context = context};
    return standing;
}

void standing_free(struct standing *standing)
{
    if (!standing)
        return;
    defer(standing, NULL);
    load_free(standing->load);
    config_free(standing->config);
    free(standing);
}
