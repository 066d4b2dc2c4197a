#include "daemon/counter/cgroup_ref.h"

#include <errno.h>
#include <search.h>

static int by_id(const void *left, const void *right)
{
    uint64_t a = ((const struct cgroup_ref *)left)->cgroup.id;
    uint64_t b = ((const struct cgroup_ref *)right)->cgroup.id;

    return (a > b) - (a < b);
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct cgroup_ref *)left)->path,
                  ((const struct cgroup_ref *)right)->path);
}

/* The first bytes of a path. */
struct prefix {
    const char *path;
    size_t length;
};

static int by_prefix(const void *key, const void *item)
{
    const struct prefix *prefix = key;
    const char *path = ((const struct cgroup_ref *)item)->path;
    int order = strncmp(prefix->path, path, prefix->length);

    return order ? order : -(path[prefix->length] != '\0');
}

/* Equal to every path below it, which stand together in the tree. */
static int by_ancestor(const void *key, const void *item)
{
    const struct prefix *prefix = key;
    const char *path = ((const struct cgroup_ref *)item)->path;
    int order = strncmp(prefix->path, path, prefix->length);

    if (order)
        return order;
    if (!prefix->length)
        return *path == '\0';
    return '/' - (unsigned char)path[prefix->length];
}

struct cgroup_ref *cgroup_ref_find(struct cgroup_refs *all, uint64_t id)
{
    struct cgroup_ref **found = tfind(&(struct cgroup_ref){.cgroup.id = id}, &all->by_id, by_id);

    return found ? *found : NULL;
}

/* False when out of memory. */
static bool join_trees(struct cgroup_ref *cgroup_ref)
{
    struct cgroup_refs *all = cgroup_ref->all;

    if (!tsearch(cgroup_ref, &all->by_id, by_id))
        return false;

    struct cgroup_ref **place = tsearch(cgroup_ref, &all->by_path, by_path);

    if (place)
        *place = cgroup_ref;
    else
        tdelete(cgroup_ref, &all->by_id, by_id);
    return place;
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
        if (!join_trees(cgroup_ref)) {
            release(cgroup_ref);
            return -ENOMEM;
        }
    }
    cgroup_ref->references++;
    *out = cgroup_ref;
    return 0;
}

void cgroup_ref_put(struct cgroup_ref *cgroup_ref)
{
    if (!cgroup_ref || --cgroup_ref->references)
        return;

    struct cgroup_refs *all = cgroup_ref->all;
    struct cgroup_ref **latest = tfind(cgroup_ref, &all->by_path, by_path);

    if (latest && *latest == cgroup_ref)
        tdelete(cgroup_ref, &all->by_path, by_path);
    tdelete(cgroup_ref, &all->by_id, by_id);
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
    const char *path = cgroup_ref->path;
    size_t level = 0;

    for (size_t length = 0; path[length]; length++) {
        if (length && path[length] != '/')
            continue;

        struct cgroup_ref **ancestor =
            tfind(&(struct prefix){path, length}, &cgroup_ref->all->by_path, by_prefix);

        if (ancestor && (*ancestor)->core_users)
            level++;
    }
    return level;
}

bool cgroup_ref_has_descendants(const struct cgroup_ref *cgroup_ref)
{
    struct prefix prefix = {cgroup_ref->path, strlen(cgroup_ref->path)};

    return tfind(&prefix, &cgroup_ref->all->by_path, by_ancestor);
}
