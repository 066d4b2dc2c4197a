/* The cgroup v2 tree, and watches on it. */
#include <errno.h>

#include "tests/sim/kernel/path.h"
#include "tests/sim/kernel/state.h"

/* As many as inotify keeps. */
#define CHANGES_MAX 16384

struct cgroup_change {
    int watch;
    const char *name;
    enum kernel_cgroup_change kind;
};

static void post_change(struct kernel *sim, const struct cgroup *cgroup,
                        enum kernel_cgroup_change kind)
{
    if (!cgroup->parent || !cgroup->parent->watch)
        return;
    if (!sim->cgroup_changes)
        sim->cgroup_changes =
            arena_allocate(&sim->arena, CHANGES_MAX * sizeof(struct cgroup_change));
    if (sim->cgroup_change_count < CHANGES_MAX)
        sim->cgroup_changes[sim->cgroup_change_count] =
            (struct cgroup_change){cgroup->parent->watch, cgroup->name, kind};
    sim->cgroup_change_count++;
    sim_post_notices(sim, KERNEL_NOTICE_CGROUPS);
}

int kernel_cgroup_take_changes(struct kernel *kernel, kernel_change_visitor *visit, void *context)
{
    size_t count = kernel->cgroup_change_count;

    for (size_t i = 0; i < count && i < CHANGES_MAX; i++) {
        const struct cgroup_change *change = &kernel->cgroup_changes[i];

        visit(context, change->watch, change->name, change->kind);
    }
    kernel->cgroup_change_count = 0;
    return count > CHANGES_MAX ? -EOVERFLOW : 0;
}

static struct cgroup *find_child(const struct cgroup *parent, const char *name, size_t length)
{
    struct cgroup *child;

    LIST_FOREACH (child, &parent->children, link) {
        if (path_name_is(name, length, child->name))
            break;
    }
    return child;
}

static struct cgroup *find_cgroup(const struct kernel *sim, const char *path)
{
    struct cgroup *cgroup = sim->root_cgroup;

    for (size_t length; cgroup && (length = path_next_name(&path)); path += length)
        cgroup = find_child(cgroup, path, length);
    return cgroup;
}

struct cgroup *sim_require_cgroup(const struct kernel *sim, const char *path)
{
    struct cgroup *cgroup = find_cgroup(sim, path);

    if (!cgroup)
        sim_abort("there is no cgroup %s", path);
    return cgroup;
}

bool sim_cgroup_is_within(const struct cgroup *cgroup, const struct cgroup *ancestor)
{
    while (cgroup && cgroup != ancestor)
        cgroup = cgroup->parent;
    return cgroup != NULL;
}

/* What is left of a path after the cgroup's own, which may be the longer; NULL if they differ. */
static const char *match_path(const struct cgroup *cgroup, const char *path)
{
    if (cgroup->parent)
        path = match_path(cgroup->parent, path);

    size_t length = path ? path_next_name(&path) : 0;

    if (!cgroup->parent || !length)
        return path;
    return path_name_is(path, length, cgroup->name) ? path + length : NULL;
}

bool sim_cgroup_has_prefix(const struct cgroup *cgroup, const char *path)
{
    path = match_path(cgroup, path);
    return path && path_next_name(&path) == 0;
}

static struct cgroup *create_child(struct kernel *sim, struct cgroup *parent, const char *name,
                                   size_t length)
{
    struct cgroup *cgroup = arena_allocate(&sim->arena, sizeof(*cgroup));

    *cgroup = (struct cgroup){
        .name = arena_copy_text(&sim->arena, name, length),
        .id = ++sim->last_cgroup_id,
        .parent = parent,
        .run_ns = arena_allocate(&sim->arena, sim->cpu_count * sizeof(uint64_t)),
    };
    if (parent)
        LIST_INSERT_HEAD(&parent->children, cgroup, link);
    post_change(sim, cgroup, KERNEL_CGROUP_CREATED);
    return cgroup;
}

void sim_create_root_cgroup(struct kernel *sim)
{
    if (sim->machine.cgroup_namespace)
        sim->last_cgroup_id = KERNEL_MACHINE_ROOT_ID;
    sim->root_cgroup = create_child(sim, NULL, "", 0);
}

void sim_create_cgroup(struct kernel *sim, const char *path, uid_t owner)
{
    struct cgroup *cgroup = sim->root_cgroup;

    for (size_t length; (length = path_next_name(&path)); path += length) {
        struct cgroup *child = find_child(cgroup, path, length);

        if (!child) {
            child = create_child(sim, cgroup, path, length);
            child->owner = owner;
        }
        cgroup = child;
    }
}

void sim_set_cgroup_rights(struct kernel *sim, const char *path, uid_t owner, bool readable)
{
    struct cgroup *cgroup = sim_require_cgroup(sim, path);

    cgroup->owner = owner;
    cgroup->unreadable = !readable;
    post_change(sim, cgroup, KERNEL_CGROUP_RIGHTS_CHANGED);
}

/* A watch on a removed cgroup stays until it is ended: only the parent's watch hears of it. */
static void remove_tree(struct kernel *sim, struct cgroup *cgroup)
{
    while (!LIST_EMPTY(&cgroup->children))
        remove_tree(sim, LIST_FIRST(&cgroup->children));
    cgroup->removed = true;
    LIST_REMOVE(cgroup, link);
    post_change(sim, cgroup, KERNEL_CGROUP_REMOVED);
}

void sim_remove_cgroup(struct kernel *sim, const char *path)
{
    struct cgroup *cgroup = sim_require_cgroup(sim, path);

    if (!cgroup->parent)
        sim_abort("the root cgroup cannot be removed");
    FOR_EACH_CPU (cpu, sim) {
        for (struct load *load = cpu->loads; load; load = load->next) {
            if (sim_cgroup_is_within(load->cgroup, cgroup))
                sim_end_load(load);
        }
    }
    remove_tree(sim, cgroup);
}

static int begin_cgroup_call(struct kernel *sim, const char *path, struct cgroup **out)
{
    int status = sim_begin_call(sim);

    *out = find_cgroup(sim, path);
    if (status < 0)
        return status;
    if (sim->machine.cgroup_v1_only)
        return -ENOTSUP;
    if (!*out)
        return -ENOENT;
    for (const struct cgroup *above = (*out)->parent; above; above = above->parent)
        if (above->unreadable)
            return -EACCES;
    return 0;
}

/* For a call that looks inside the folder. */
static int begin_folder_call(struct kernel *sim, const char *path, struct cgroup **out)
{
    int status = begin_cgroup_call(sim, path, out);

    return status == 0 && (*out)->unreadable ? -EACCES : status;
}

int kernel_cgroup_usage(struct kernel *kernel, const char *path, struct kernel_cgroup_usage *out)
{
    struct cgroup *cgroup;
    int status = begin_folder_call(kernel, path, &cgroup);

    if (status < 0)
        return status;
    *out = (struct kernel_cgroup_usage){0};
    FOR_EACH_CPU (cpu, kernel) {
        sim_catch_up(cpu);
        out->cpu_ns += cgroup->run_ns[cpu->index];
        for (const struct load *load = cpu->loads; load; load = load->next)
            if (load->end == KERNEL_NEVER && sim_cgroup_is_within(load->cgroup, cgroup))
                out->populated = true;
    }
    return 0;
}

int kernel_cgroup_describe(struct kernel *kernel, const char *path, struct kernel_cgroup *out)
{
    struct cgroup *cgroup;
    int status = begin_cgroup_call(kernel, path, &cgroup);

    if (status == 0)
        *out = (struct kernel_cgroup){cgroup->id, cgroup->owner};
    return status;
}

kernel_handle kernel_cgroup_open(struct kernel *kernel, const char *path, struct kernel_cgroup *out)
{
    int status = kernel_cgroup_describe(kernel, path, out);

    if (status == 0)
        status = sim_check_descriptors(kernel);
    if (status < 0)
        return status;
    return sim_add_handle(kernel, (struct handle){.cgroup = find_cgroup(kernel, path)});
}

int kernel_cgroup_list_children(struct kernel *kernel, const char *path,
                                kernel_cgroup_visitor *visit, void *context)
{
    struct cgroup *cgroup;
    int status = begin_folder_call(kernel, path, &cgroup);

    if (status < 0)
        return status;
    for (cgroup = LIST_FIRST(&cgroup->children); cgroup && !status;
         cgroup = LIST_NEXT(cgroup, link))
        status = visit(context, cgroup->name, cgroup->id);
    return status;
}

int kernel_cgroup_watch(struct kernel *kernel, const char *path)
{
    struct cgroup *cgroup;
    int status = begin_folder_call(kernel, path, &cgroup);

    if (status < 0)
        return status;
    if (!cgroup->watch) {
        if (kernel->machine.watch_limit && kernel->counts.watches >= kernel->machine.watch_limit)
            return -ENOSPC;
        cgroup->watch = ++kernel->last_watch;
        LIST_INSERT_HEAD(&kernel->watched, cgroup, watch_link);
        kernel->counts.watches++;
    }
    return cgroup->watch;
}

void kernel_cgroup_unwatch(struct kernel *kernel, int watch)
{
    struct cgroup *cgroup;

    LIST_FOREACH (cgroup, &kernel->watched, watch_link) {
        if (cgroup->watch == watch) {
            cgroup->watch = 0;
            LIST_REMOVE(cgroup, watch_link);
            kernel->counts.watches--;
            return;
        }
    }
}
