#include "daemon/counter/cgroup_ref.h"

#include <errno.h>

#include "daemon/counter/cpu_context.h"

struct cgroup_ref *cgroup_ref_find(struct scheduler *scheduler, uint64_t id)
{
    struct cgroup_ref *cgroup_ref;

    LIST_FOREACH (cgroup_ref, &scheduler->cgroup_refs, link)
        if (cgroup_ref->cgroup.id == id)
            break;
    return cgroup_ref;
}

static bool contains(const struct cgroup_ref *outer, const struct cgroup_ref *inner)
{
    size_t length = strlen(outer->path);

    return length ? !strncmp(outer->path, inner->path, length) && inner->path[length] == '/'
                  : inner->path[0] != '\0';
}

static void adopt_if_nearer(struct cgroup_ref *parent, struct cgroup_ref *child)
{
    if (contains(parent, child) && (!child->parent || !contains(parent, child->parent)))
        child->parent = parent;
}

static void join_tree(struct cgroup_ref *cgroup_ref)
{
    struct cgroup_ref *other;

    LIST_FOREACH (other, &cgroup_ref->scheduler->cgroup_refs, link) {
        adopt_if_nearer(other, cgroup_ref);
        adopt_if_nearer(cgroup_ref, other);
    }
    LIST_INSERT_HEAD(&cgroup_ref->scheduler->cgroup_refs, cgroup_ref, link);
}

static void release(struct cgroup_ref *cgroup_ref)
{
    kernel_close(cgroup_ref->scheduler->env.kernel,
                 cgroup_ref->handle < 0 ? KERNEL_NO_HANDLE : cgroup_ref->handle);
    free(cgroup_ref->path);
    free(cgroup_ref);
}

int cgroup_ref_get(struct scheduler *scheduler, const char *path, uint64_t id,
                   struct cgroup_ref **out)
{
    struct cgroup_ref *cgroup_ref = cgroup_ref_find(scheduler, id);

    if (!cgroup_ref) {
        cgroup_ref = malloc(sizeof(*cgroup_ref));
        if (!cgroup_ref)
            return -ENOMEM;
        *cgroup_ref = (struct cgroup_ref){.scheduler = scheduler, .path = strdup(path)};
        cgroup_ref->handle =
            cgroup_ref->path ? kernel_cgroup_open(scheduler->env.kernel, path, &cgroup_ref->cgroup)
                             : -ENOMEM;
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
    LIST_FOREACH (other, &cgroup_ref->scheduler->cgroup_refs, link)
        if (other->parent == cgroup_ref)
            other->parent = cgroup_ref->parent;
    release(cgroup_ref);
}

size_t cgroup_ref_level(const struct cgroup_ref *cgroup_ref)
{
    size_t level = 0;

    while ((cgroup_ref = cgroup_ref->parent))
        level += cgroup_ref->core_pmu_contexts > 0;
    return level;
}
