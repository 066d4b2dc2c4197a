#include "daemon/service/resolve.h"

#include "base/log.h"
#include "daemon/session/session.h"

bool error_locate(struct error *error, const struct config *config, unsigned line)
{
    struct error cause = *error;

    return FAIL(error, cause.kind, "%s:%u: %s", config->path, line, cause.message);
}

typedef bool definer(struct catalog *catalog, const struct catalog_definition *definitions,
                     size_t count, size_t *culprit, struct error *error);

static bool hand_over(struct catalog *catalog, const struct config *config, definer *define,
                      struct error *error)
{
    size_t count = config->definition_count;
    struct catalog_definition *all = calloc(count + 1, sizeof(*all));
    size_t culprit = count;

    if (!all)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        const struct config_definition *given = &config->definitions[i];

        all[i] = (struct catalog_definition){given->name, config_items(&given->events),
                                             given->events.count, given->expression, given->unit};
    }

    bool defined = catalog_choose_tables(catalog, config->event_tables, error) &&
                   define(catalog, all, count, &culprit, error);

    free(all);
    if (!defined && culprit < count)
        error_locate(error, config, config->definitions[culprit].line);
    return defined;
}

bool resolve_definitions(struct catalog *catalog, const struct config *config, struct error *error)
{
    return hand_over(catalog, config, catalog_define, error);
}

bool resolve_restore(struct catalog *catalog, const struct config *config, struct error *error)
{
    return hand_over(catalog, config, catalog_restore, error);
}

void resolve_warn(struct catalog *catalog, const struct config *config)
{
    if (config->event_tables && !mapfiles_exist(config->event_tables))
        log_line("%s:%u: warning: %s has no tables; name a folder like perf's pmu-events/arch, "
                 "which holds x86/mapfile.csv or the like",
                 config->path, config->event_tables_line, config->event_tables);
    for (size_t i = 0; i < config->definition_count; i++) {
        const struct config_definition *metric = &config->definitions[i];
        struct error error;

        if (metric->expression && !catalog_check_metric(catalog, metric->name, &error) &&
            error.kind == ERROR_UNSUPPORTED)
            log_line("%s:%u: warning: the metric \"%s\" can have no value here: %s", config->path,
                     metric->line, metric->name, error.message);
    }
}

/* Tries the names one by one, which finds the line. */
static bool check_names(struct catalog *catalog, const struct config *config,
                        const struct config_list *names, struct catalog_target target,
                        struct error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        struct catalog_request request = {config_items(names) + i, 1, .target = target};
        struct selection *selection = catalog_select(catalog, &request, error);

        if (!selection && error->kind != ERROR_PERMISSION_DENIED)
            return error_locate(error, config, names->lines[i]);
        selection_free(selection);
    }
    return true;
}

struct selection *resolve_session(struct catalog *catalog, const struct config *config,
                                  const struct config_session *session, struct error *error)
{
    const struct config_list *names = &session->events;
    struct catalog_request request = {config_items(names), names->count,
                                      .target.cpus = session->cpus};

    if (session->cgroups.count)
        request.target.kind = TARGET_SOME_TASKS;
    for (size_t i = 0; i < session->cgroups.count; i++) {
        if (!session_check_cgroup(session->cgroups.items[i], error)) {
            error_locate(error, config, session->cgroups.lines[i]);
            return NULL;
        }
    }
    if (!check_names(catalog, config, names, request.target, error))
        return NULL;

    struct selection *selection = catalog_select(catalog, &request, error);

    if (!selection)
        error_locate(error, config, session->line);
    return selection;
}

bool resolve_check(struct catalog *catalog, const struct config *config, struct error *error)
{
    if (!resolve_definitions(catalog, config, error))
        return false;
    for (size_t i = 0; i < config->session_count; i++) {
        struct selection *selection = resolve_session(catalog, config, &config->sessions[i], error);

        if (!selection && error->kind != ERROR_PERMISSION_DENIED)
            return false;
        selection_free(selection);
    }
    resolve_warn(catalog, config);
    return true;
}
