#include "daemon/cgroup/scan.h"

#include <errno.h>
#include <stdio.h>

#include "base/array.h"

struct folder {
    struct pattern_state state;
    SLIST_ENTRY(folder) link;
    char path[];
};

struct scan *scan_new(struct kernel *kernel, struct scan_list *peers, const char *const *patterns,
                      size_t count, struct error *error)
{
    struct scan *scan = calloc(1, sizeof(*scan));

    if (!scan)
        return error_no_memory(error);
    if (!patterns_init(&scan->patterns, patterns, count, error)) {
        free(scan);
        return NULL;
    }
    scan->kernel = kernel;
    scan->peers = peers;
    LIST_INSERT_HEAD(peers, scan, link);
    return scan;
}

static int by_number(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static bool includes(const struct folder_watches *watches, int number)
{
    return watches->count &&
           bsearch(&number, watches->numbers, watches->count, sizeof(number), by_number);
}

static void unwatch_if_unused(const struct scan *scan, int number)
{
    const struct scan *peer;

    LIST_FOREACH (peer, scan->peers, link)
        if (includes(&peer->held, number) || includes(&peer->found, number))
            return;
    kernel_cgroup_unwatch(scan->kernel, number);
}

static void replace_watches(struct scan *scan, struct folder_watches *watches,
                            struct folder_watches *successor)
{
    struct folder_watches old = *watches;

    *watches = *successor;
    *successor = (struct folder_watches){0};
    for (size_t i = 0; i < old.count; i++)
        unwatch_if_unused(scan, old.numbers[i]);
    free(old.numbers);
}

static void forget(struct scan *scan)
{
    while (!SLIST_EMPTY(&scan->folders)) {
        struct folder *folder = SLIST_FIRST(&scan->folders);

        SLIST_REMOVE_HEAD(&scan->folders, link);
        free(folder);
    }
    while (scan->match_count)
        free(scan->matches[--scan->match_count].path);
    free(scan->matches);
    scan->matches = NULL;
    replace_watches(scan, &scan->found, &(struct folder_watches){0});
}

void scan_free(struct scan *scan)
{
    if (!scan)
        return;
    forget(scan);
    replace_watches(scan, &scan->held, &(struct folder_watches){0});
    LIST_REMOVE(scan, link);
    patterns_free(&scan->patterns);
    free(scan);
}

static int add_match(struct scan *scan, const char *path, uint64_t id)
{
    char *copy = ARRAY_RESERVE(scan->matches, scan->match_count) ? strdup(path) : NULL;

    if (!copy)
        return -ENOMEM;
    scan->matches[scan->match_count++] = (struct match){.path = copy, .id = id};
    return 0;
}

static int visit(struct scan *scan, const char *parent, const char *name, uint64_t id,
                 const struct pattern_state *state)
{
    size_t size = strlen(parent) + strlen(name) + 2;
    struct folder *folder = malloc(sizeof(*folder) + size);

    if (!folder)
        return -ENOMEM;
    folder->state = *state;
    snprintf(folder->path, size, "%s%s%s", parent, *parent ? "/" : "", name);
    if (!patterns_match(&scan->patterns, state)) {
        SLIST_INSERT_HEAD(&scan->folders, folder, link);
        return 0;
    }

    int status = add_match(scan, folder->path, id);

    free(folder);
    return status;
}

int scan_begin(struct scan *scan)
{
    struct pattern_state state = patterns_at_root(&scan->patterns);
    struct kernel_cgroup root;
    int status = kernel_cgroup_describe(scan->kernel, "", &root);

    forget(scan);
    return status < 0 ? status : visit(scan, "", "", root.id, &state);
}

struct listing {
    struct scan *scan;
    const struct folder *folder;
};

static int visit_child(void *context, const char *name, uint64_t id)
{
    const struct listing *listing = context;
    struct pattern_state state;

    if (!patterns_enter(&listing->scan->patterns, &listing->folder->state, name, &state))
        return 0;
    return visit(listing->scan, listing->folder->path, name, id, &state);
}

static int watch_folder(struct scan *scan, const char *path)
{
    struct folder_watches *found = &scan->found;

    if (!ARRAY_RESERVE(found->numbers, found->count))
        return -ENOMEM;

    int number = kernel_cgroup_watch(scan->kernel, path);

    if (number < 0 || includes(found, number))
        return number < 0 ? number : 0;

    size_t place = found->count++;

    for (; place && found->numbers[place - 1] > number; place--)
        found->numbers[place] = found->numbers[place - 1];
    found->numbers[place] = number;
    return 0;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct match *)left)->path, ((const struct match *)right)->path);
}

int scan_step(struct scan *scan)
{
    struct folder *folder = SLIST_FIRST(&scan->folders);

    SLIST_REMOVE_HEAD(&scan->folders, link);

    /* Watching first, so that no child slips in between. */
    int status = watch_folder(scan, folder->path);

    if (!status)
        status = kernel_cgroup_list_children(scan->kernel, folder->path, visit_child,
                                             &(struct listing){scan, folder});
    free(folder);
    /* The folder was removed, or is out of the daemon's reach. */
    if (status < 0 && status != -ENOENT && status != -ENODEV && status != -EACCES &&
        status != -ENAMETOOLONG) {
        forget(scan);
        return status;
    }
    if (scan_is_over(scan))
        replace_watches(scan, &scan->held, &scan->found);
    if (scan_is_over(scan) && scan->match_count)
        qsort(scan->matches, scan->match_count, sizeof(*scan->matches), by_path);
    return 0;
}

bool scan_is_over(const struct scan *scan)
{
    return SLIST_EMPTY(&scan->folders);
}

const struct match *scan_find(const struct scan *scan, const char *path)
{
    return scan->match_count ? bsearch(&(struct match){.path = (char *)path}, scan->matches,
                                       scan->match_count, sizeof(*scan->matches), by_path)
                             : NULL;
}

bool cgroup_explain(int errnum, const char *path, struct error *error)
{
    switch (errnum) {
    case ENOTSUP:
        return FAIL(error, ERROR_UNSUPPORTED,
                    "cgroup v2 is not mounted, and cgroup v1 cannot be counted; mount cgroup2, or "
                    "boot with systemd.unified_cgroup_hierarchy=1");
    case ENOENT:
    case ENOTDIR:
    case ENAMETOOLONG:
        return FAIL(error, ERROR_NO_SUCH_TARGET,
                    "there is no cgroup \"%.200s\"; give its path from the cgroup v2 root, as "
                    "/proc/PID/cgroup shows it",
                    path);
    case ENOSPC:
    case EMFILE:
        return FAIL(error, ERROR_LIMIT,
                    "cannot follow cgroup \"%.200s\": out of descriptors or inotify watches; close "
                    "some sessions, or raise fs.inotify.max_user_watches",
                    path);
    case EPERM:
        return FAIL(
            error, ERROR_PERMISSION_DENIED,
            "cgroup \"%.200s\" is not yours; only an administrator may count others' cgroups",
            path);
    case EACCES:
        return FAIL(error, ERROR_PERMISSION_DENIED,
                    "the daemon may not read cgroup \"%.200s\"; make its folder readable", path);
    default:
        return FAIL(error, ERROR_FAULT, "cannot follow cgroup \"%.200s\": %s", path,
                    strerror(errnum));
    }
}
