#include "daemon/service/changes.h"

#include <string.h>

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
