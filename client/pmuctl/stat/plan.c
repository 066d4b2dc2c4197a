#include "client/pmuctl/stat/plan.h"

#include "proto/protocol.h"

#define SYSTEM_WIDE_REMARK                                                                         \
    "counted for the whole machine during the run, since it belongs to no process"

json_t *plan_explain(struct context *context, const struct strings *names)
{
    const struct options *options = &context->options;
    json_auto_t *params = or_exit(json_pack("{s:[],s:{}}", "events", "metrics"));
    CLEANUP(free_pointer) bool *needed = options_needed_metrics(options, names);

    for (size_t i = 0; i < options->metric_count; i++) {
        if (needed[i] && !params_set(json_object_get(params, "metrics"), options->metrics[i].name,
                                     options->metrics[i].expression))
            return NULL;
    }
    for (size_t i = 0; i < names->count; i++) {
        if (!params_append(json_object_get(params, "events"), names->items[i],
                           strlen(names->items[i])))
            return NULL;
    }
    return context_call(context, "events.explain", params);
}

const char *plan_spelling(const json_t *explanation, const char *name)
{
    const json_t *event = json_object_get(json_object_get(explanation, "events"), name);

    return *member_text(event, "spelling") ? member_text(event, "spelling") : name;
}

static void copy_strings(struct strings *to, const struct strings *from)
{
    for (size_t i = 0; i < from->count; i++)
        strings_add(to, from->items[i]);
}

/* A copy of the model, without cgroups. */
static struct planned_session *add_session(struct plan *plan, const struct planned_session *model)
{
    struct planned_session *session = APPEND(plan->sessions, plan->count);

    *session = *model;
    session->events = (struct strings){0};
    copy_strings(&session->events, &model->events);
    return session;
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;

    if (strcmp(path, "/") == 0)
        return 0;
    for (; path; path = strchr(path + 1, '/'))
        depth++;
    return depth;
}

/* A session leaves out a cgroup inside another of its own, and those of one depth never are. */
static void add_sessions_by_depth(struct plan *plan, const struct planned_session *model,
                                  const struct strings *paths)
{
    for (size_t depth = 0, left = paths->count; left > 0; depth++) {
        struct planned_session *session = NULL;

        for (size_t i = 0; i < paths->count; i++) {
            if (depth_of(paths->items[i]) != depth)
                continue;
            if (!session || (session->cgroups.count + 1) * (depth + 1) > PROTO_CGROUPS_MAX) {
                session = add_session(plan, model);
                session->by = PMUD_BY_CGROUP;
                session->placement.keys_only = true;
            }
            strings_add(&session->cgroups, paths->items[i]);
            left--;
        }
    }
}

static void add_sessions(struct plan *plan, const struct options *options,
                         const struct request *request, const struct planned_session *model)
{
    if (request->has_own_cgroups) {
        struct planned_session *session = add_session(plan, model);

        if (model->placement.cgroup)
            strings_add(&session->cgroups, model->placement.cgroup);
        if (session->by == PMUD_BY_CGROUP)
            session->by = PMUD_BY_TOTAL;
    } else if (request->each_cgroup.count) {
        add_sessions_by_depth(plan, model, &request->each_cgroup);
    } else if (request->thread_count) {
        for (size_t i = 0; i < request->thread_count; i++)
            add_session(plan, model)->placement.thread = &request->threads[i];
    } else {
        copy_strings(&add_session(plan, model)->cgroups, &options->cgroups);
    }
}

static bool is_system_wide(const json_t *explanation, const char *name)
{
    const json_t *event = json_object_get(json_object_get(explanation, "events"), name);

    return json_is_true(json_object_get(event, "system_wide"));
}

static bool all_are_system_wide(const json_t *explanation, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (!is_system_wide(explanation, json_string_value(json_array_get(names, i))))
            return false;
    }
    return json_array_size(names) > 0;
}

/* A process's session has these as unsupported, and this session's counts take their place. */
static bool add_system_wide_session(struct plan *plan, struct context *context,
                                    const struct request_item *items, size_t item_count)
{
    CLEANUP(strings_free) struct strings names = {0};
    struct planned_session session = {.system_wide = true, .placement.remark = SYSTEM_WIDE_REMARK};
    const char *name;
    json_t *value;

    for (size_t i = 0; i < item_count; i++)
        strings_add(&names, items[i].text);

    json_auto_t *explanation = plan_explain(context, &names);

    if (!explanation)
        return false;
    json_object_foreach (json_object_get(explanation, "events"), name, value) {
        if (is_system_wide(explanation, name))
            strings_add(&session.events, plan_spelling(explanation, name));
    }
    json_object_foreach (json_object_get(explanation, "metrics"), name, value) {
        if (all_are_system_wide(explanation, value))
            strings_add(&session.events, name);
    }
    if (session.events.count)
        *APPEND(plan->sessions, plan->count) = session;
    return true;
}

bool plan_make(struct plan *plan, struct context *context, const struct request *request,
               const struct request_item *items, size_t item_count)
{
    const struct options *options = &context->options;
    CLEANUP(free_pointer) bool *planned = or_exit(calloc(item_count + 1, sizeof(*planned)));
    bool counts_tasks = options->id_count || request_counts_command(options);

    for (size_t first = 0; first < item_count; first++) {
        struct planned_session model = {.pinned = items[first].pinned,
                                        .by = options->by,
                                        .placement.cgroup = items[first].cgroup};

        if (planned[first])
            continue;
        for (size_t i = first; i < item_count; i++) {
            if (items[i].pinned == model.pinned &&
                same_text(items[i].cgroup, items[first].cgroup)) {
                strings_add(&model.events, items[i].text);
                planned[i] = true;
            }
        }
        add_sessions(plan, options, request, &model);
        strings_free(&model.events);
    }
    /* The default events are all a process's own, so the question can be spared. */
    if (counts_tasks && item_count && options->events.count && !options->per_thread)
        return add_system_wide_session(plan, context, items, item_count);
    return true;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        strings_free(&plan->sessions[i].events);
        strings_free(&plan->sessions[i].cgroups);
    }
    free(plan->sessions);
}
