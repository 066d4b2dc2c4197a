#include "daemon/service/changes.h"

#include <strings.h>

static bool same_text(const char *first, const char *second)
{
    return first && second ? strcmp(first, second) == 0 : first == second;
}

static bool same_list(const struct config_list *first, const struct config_list *second)
{
    if (first->count != second->count)
        return false;
    for (size_t i = 0; i < first->count; i++)
        if (!same_text(first->items[i], second->items[i]))
            return false;
    return true;
}

static bool same_cpus(const struct cpuset *first, const struct cpuset *second)
{
    return first && second ? memcmp(first, second, sizeof(*first)) == 0 : first == second;
}

const struct config_session *config_find_session(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->session_count; i++)
        if (same_text(config->sessions[i].name, name))
            return &config->sessions[i];
    return NULL;
}

bool config_has_same_session(const struct config *before, const struct config_session *session)
{
    const struct config_session *old = config_find_session(before, session->name);

    return old && same_list(&old->events, &session->events) &&
           same_list(&old->cgroups, &session->cgroups) && same_cpus(old->cpus, session->cpus) &&
           old->pinned == session->pinned;
}

bool config_has_same_group(const struct config *before, const struct config *after)
{
    return same_text(before->socket_group, after->socket_group);
}

/* NULL unless the file defines such a metric. The name ends at its modifiers or its brace. */
static const char *find_expression(const struct config *config, const char *name)
{
    size_t length = strcspn(name, ":} \t\n");

    for (size_t i = 0; i < config->definition_count; i++) {
        const char *defined = config->definitions[i].name;

        if (strlen(defined) == length && strncasecmp(defined, name, length) == 0)
            return config->definitions[i].expression;
    }
    return NULL;
}

/* Also compares the metrics that it is made of. The catalog has refused circles by now. */
static bool same_metric(const struct config *before, const struct config *after, const char *name)
{
    const char *text = find_expression(after, name);

    if (!same_text(find_expression(before, name), text))
        return false;
    while (text && (text = strchr(text, '{'))) {
        text += 1 + strspn(text + 1, " \t\n");
        if (!same_metric(before, after, text))
            return false;
    }
    return true;
}

bool selection_is_unchanged(const struct selection *old, const struct config *before,
                            const struct selection *new, const struct config *after)
{
    if (old->event_count != new->event_count || old->metric_count != new->metric_count)
        return false;
    for (size_t i = 0; i < old->event_count; i++)
        if (!same_text(old->events[i].name, new->events[i].name))
            return false;
    for (size_t i = 0; i < old->metric_count; i++) {
        const char *name = old->metrics[i].name;

        if (!same_text(name, new->metrics[i].name) || !same_metric(before, after, name))
            return false;
    }
    return true;
}
