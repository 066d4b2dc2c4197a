#include "daemon/counter/scope.h"

#include <errno.h>

#include "daemon/counter/station.h"

struct scope *scope_find(struct counters *counters, uint64_t id)
{
    struct scope *scope;

    LIST_FOREACH (scope, &counters->scopes, link)
        if (scope->cgroup.id == id)
            break;
    return scope;
}

static bool contains(const struct scope *outer, const struct scope *inner)
{
    size_t length = strlen(outer->path);

    return length ? !strncmp(outer->path, inner->path, length) && inner->path[length] == '/'
                  : inner->path[0] != '\0';
}

static void adopt_if_nearer(struct scope *parent, struct scope *child)
{
    if (contains(parent, child) && (!child->parent || !contains(parent, child->parent)))
        child->parent = parent;
}

static void join_tree(struct scope *scope)
{
    struct scope *other;

    LIST_FOREACH (other, &scope->counters->scopes, link) {
        adopt_if_nearer(other, scope);
        adopt_if_nearer(scope, other);
    }
    LIST_INSERT_HEAD(&scope->counters->scopes, scope, link);
}

static void release(struct scope *scope)
{
    kernel_close(scope->counters->kernel, scope->handle < 0 ? KERNEL_NO_HANDLE : scope->handle);
    free(scope->path);
    free(scope);
}

int scope_get(struct counters *counters, const char *path, uint64_t id, struct scope **out)
{
    struct scope *scope = scope_find(counters, id);

    if (!scope) {
        scope = malloc(sizeof(*scope));
        if (!scope)
            return -ENOMEM;
        *scope = (struct scope){.counters = counters, .path = strdup(path)};
        scope->handle =
            scope->path ? kernel_cgroup_open(counters->kernel, path, &scope->cgroup) : -ENOMEM;
        if (scope->handle < 0 || scope->cgroup.id != id) {
            int status = scope->handle < 0 ? scope->handle : -ENOENT;

            release(scope);
            return status;
        }
        join_tree(scope);
    }
    scope->references++;
    *out = scope;
    return 0;
}

void scope_put(struct scope *scope)
{
    struct scope *other;

    if (!scope || --scope->references)
        return;
    LIST_REMOVE(scope, link);
    LIST_FOREACH (other, &scope->counters->scopes, link)
        if (other->parent == scope)
            other->parent = scope->parent;
    release(scope);
}

size_t scope_level(const struct scope *scope)
{
    size_t level = 0;

    while ((scope = scope->parent))
        level += scope->core_rigs > 0;
    return level;
}
