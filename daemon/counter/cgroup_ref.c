#include "daemon/counter/cgroup_ref.h"

#include <errno.h>

struct cgroup_ref *cgroup_ref_find(struct cgroup_refs *all, uint64_t id)
{
    struct cgroup_ref *cgroup_ref;

    LIST_FOREACH (cgroup_ref, &all->list, link)
        if (cgroup_ref->cgroup.id == id)
            break;
    return cgroup_ref;
}

static bool contains(const struct cgroup_ref *outer, const struct cgroup_ref *inner)
{
    size_t length = strlen(outer->path);

    if (length == 0)
        return inner->path[0] != '\0';
    return !strncmp(outer->path, inner->path, length) && inner->path[length] == '/';
}

static void adopt_if_nearer(struct cgroup_ref *parent, struct cgroup_ref *child)
{
    if (contains(parent, child) && (!child->parent || !contains(parent, child->parent)))
        child->parent = parent;
}

static void join_tree(struct cgroup_ref *cgroup_ref)
{
    struct cgroup_ref *other;

    LIST_FOREACH (other, &cgroup_ref->all->list, link) {
        adopt_if_nearer(other, cgroup_ref);
        adopt_if_nearer(cgroup_ref, other);
    }
    LIST_INSERT_HEAD(&cgroup_ref->all->list, cgroup_ref, link);
}

static void release(struct cgroup_ref *cgroup_ref)
{
    if (cgroup_ref->handle >= 0)
        kernel_close(cgroup_ref->all->kernel, cgroup_ref->handle);
    free(cgroup_ref->path);
    free(cgroup_ref);
}

int cgroup_ref_get(struct cgroup_refs *all, const char *path, uint64_t id, struct cgroup_ref **out)
{
    struct cgroup_ref *cgroup_ref = cgroup_ref_find(all, id);

    if (!cgroup_ref) {
        cgroup_ref = malloc(sizeof(*cgroup_ref));
        if (!cgroup_ref)
            return -ENOMEM;
        *cgroup_ref = (struct cgroup_ref){.all = all, .path = strdup(path), .handle = -ENOMEM};
        if (cgroup_ref->path)
            cgroup_ref->handle = kernel_cgroup_open(all->kernel, path, &cgroup_ref->cgroup);
        if (cgroup_ref->handle < 0 || cgroup_ref->cgroup.id != id) {
            int status = cgroup_ref->handle < 0 ? cgroup_ref->handle : -ENOENT;

            release(cgroup_ref);
            return status;
        }
        join_tree(cgroup_ref);
    }
    cgroup_ref->references++;
    *out = cgroup_ref;
    return 0;
}

void cgroup_ref_put(struct cgroup_ref *cgroup_ref)
{
    struct cgroup_ref *other;

    if (!cgroup_ref || --cgroup_ref->references)
        return;
    LIST_REMOVE(cgroup_ref, link);
    LIST_FOREACH (other, &cgroup_ref->all->list, link)
        if (other->parent == cgroup_ref)
            other->parent = cgroup_ref->parent;
    release(cgroup_ref);
}

void cgroup_ref_add_user(struct cgroup_ref *cgroup_ref, const struct pmu *pmu)
{
    cgroup_ref->references++;
    if (pmu->kind == PMU_CORE)
        cgroup_ref->core_users++;
}

void cgroup_ref_remove_user(struct cgroup_ref *cgroup_ref, const struct pmu *pmu)
{
    if (pmu->kind == PMU_CORE)
        cgroup_ref->core_users--;
    cgroup_ref_put(cgroup_ref);
}

size_t cgroup_ref_level(const struct cgroup_ref *cgroup_ref)
{
    size_t level = 0;

    while ((cgroup_ref = cgroup_ref->parent))
        level += cgroup_ref->core_users > 0;
    return level;
}
