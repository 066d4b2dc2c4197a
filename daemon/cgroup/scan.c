/*
 * The scan mirrors the part of the tree that the patterns lead through. A node is a FOLDER above
 * possible matches, or a match: PENDING until it is reported, and then REPORTED, or FOREIGN if its
 * owner is another. Steps first list the folders that wait for it, then report pending matches, and
 * only then take the next change, so a change always meets a mirror that is whole.
 */
#include "daemon/cgroup/scan.h"

#include <errno.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>

#include "base/array.h"

/* As many as inotify keeps by default. With more, listing everything again is quicker. */
#define CHANGES_MAX 16384

struct node {
    /* First, so that a pointer to a path's pointer can stand for a node in a search. */
    struct match match;
    enum { NODE_FOLDER, NODE_PENDING, NODE_REPORTED, NODE_FOREIGN } kind;
    struct scan *scan;
    struct node *parent;
    LIST_HEAD(, node) children;
    LIST_ENTRY(node) sibling_link;
    /* The listing of its parent that is under way has not met it yet. */
    bool unseen;
    /* Its place among the pending matches. */
    size_t pending_index;

    /* For a folder. */
    struct pattern_state state;
    struct cgroup_watcher watcher;
    enum scan_failure tree_failure;
    /* Its last listing was refused. That is no blindness if the folder is another user's. */
    bool refused;
    /* It appeared after the first listing, and has not been listed itself. */
    bool fresh;
    bool queued;
    TAILQ_ENTRY(node) queue_link;
    LIST_ENTRY(node) failed_link;
    char path[];
};

struct change {
    enum kernel_cgroup_change kind;
    STAILQ_ENTRY(change) link;
    char path[];
};

struct scan {
    struct cgroup_tree *tree;
    struct scan_request request;
    struct scan_listener *listener;
    struct patterns patterns;
    struct node *root;
    void *by_path;
    /* The first listing is over. */
    bool following;
    /* The root is to be looked up. */
    bool needs_root;
    TAILQ_HEAD(, node) queue;
    /* The last is reported first. Those that went meanwhile are NULL. */
    struct node **pending;
    size_t pending_count;
    bool pending_sorted;
    STAILQ_HEAD(, change) changes;
    size_t change_count;
    bool changes_lost;
    /* Folders, by their blindness. */
    LIST_HEAD(, node) failed[SCAN_UNWATCHED + 1];
};

static int by_path(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static struct node *find(const struct scan *scan, const char *path)
{
    struct node **found = tfind(&path, &scan->by_path, by_path);

    return found ? *found : NULL;
}

static void enqueue(struct node *folder)
{
    if (!folder->queued)
        TAILQ_INSERT_TAIL(&folder->scan->queue, folder, queue_link);
    folder->queued = true;
}

static void dequeue(struct node *folder)
{
    if (folder->queued)
        TAILQ_REMOVE(&folder->scan->queue, folder, queue_link);
    folder->queued = false;
}

static void set_scan_failure(struct node *folder, enum scan_failure tree_failure)
{
    if (folder->tree_failure != SCAN_SEES_ALL)
        LIST_REMOVE(folder, failed_link);
    folder->tree_failure = tree_failure;
    if (tree_failure != SCAN_SEES_ALL)
        LIST_INSERT_HEAD(&folder->scan->failed[tree_failure], folder, failed_link);
}

static bool make_pending(struct node *node)
{
    struct scan *scan = node->scan;

    if (!ARRAY_RESERVE(scan->pending, scan->pending_count))
        return false;
    node->kind = NODE_PENDING;
    node->pending_index = scan->pending_count;
    scan->pending[scan->pending_count++] = node;
    scan->pending_sorted = false;
    return true;
}

static void remove_node(struct node *node)
{
    struct scan *scan = node->scan;

    for (struct node *child = LIST_FIRST(&node->children), *next; child; child = next) {
        next = LIST_NEXT(child, sibling_link);
        remove_node(child);
    }
    if (node->kind == NODE_REPORTED && scan->listener)
        scan->listener->gone(scan->listener, &node->match);
    if (node->kind == NODE_PENDING)
        scan->pending[node->pending_index] = NULL;
    dequeue(node);
    set_scan_failure(node, SCAN_SEES_ALL);
    cgroup_tree_unwatch(scan->tree, &node->watcher);
    tdelete(node, &scan->by_path, by_path);
    if (node->parent)
        LIST_REMOVE(node, sibling_link);
    else
        scan->root = NULL;
    free(node);
}

/* Returns false if the path would be too long. */
static bool join(char path[PATH_MAX], const struct node *parent, const char *name)
{
    return snprintf(path, PATH_MAX, "%s%s%s", parent->path, *parent->path ? "/" : "", name) <
           PATH_MAX;
}

static void on_change(struct cgroup_watcher *watcher, const char *name,
                      enum kernel_cgroup_change kind)
{
    struct node *folder = CONTAINER_OF(watcher, struct node, watcher);
    struct scan *scan = folder->scan;
    struct pattern_state state;
    struct change *change = NULL;
    char path[PATH_MAX];

    if (name && !patterns_enter(&scan->patterns, &folder->state, name, &state))
        return;
    if (name && join(path, folder, name) && scan->change_count < CHANGES_MAX)
        change = malloc(sizeof(*change) + strlen(path) + 1);
    if (!change) {
        scan->changes_lost = true;
        enqueue(folder);
        return;
    }
    change->kind = kind;
    memcpy(change->path, path, strlen(path) + 1);
    STAILQ_INSERT_TAIL(&scan->changes, change, link);
    scan->change_count++;
}

static int add_node(struct scan *scan, struct node *parent, const char *path, uint64_t id,
                    const struct pattern_state *state)
{
    struct node *node = malloc(sizeof(*node) + strlen(path) + 1);

    if (!node)
        return -ENOMEM;
    *node = (struct node){.match = {.path = node->path, .id = id},
                          .scan = scan,
                          .parent = parent,
                          .state = *state,
                          .watcher.changed = on_change,
                          .fresh = scan->following};
    memcpy(node->path, path, strlen(path) + 1);
    if (!tsearch(node, &scan->by_path, by_path)) {
        free(node);
        return -ENOMEM;
    }
    if (parent)
        LIST_INSERT_HEAD(&parent->children, node, sibling_link);
    else
        scan->root = node;
    if (!patterns_match(&scan->patterns, state)) {
        enqueue(node);
    } else if (!make_pending(node)) {
        remove_node(node);
        return -ENOMEM;
    }
    return 0;
}

/* The folder has this child now, whatever the mirror had under its name. */
static int meet_child(void *context, const char *name, uint64_t id)
{
    struct node *folder = context;
    struct pattern_state state;
    char path[PATH_MAX];

    if (!patterns_enter(&folder->scan->patterns, &folder->state, name, &state))
        return 0;
    if (!join(path, folder, name))
        return 0;

    struct node *node = find(folder->scan, path);

    if (node && node->match.id != id) {
        remove_node(node);
        node = NULL;
    }
    if (!node)
        return add_node(folder->scan, folder, path, id, &state);
    node->unseen = false;
    /* Its owner or its rights may have changed. */
    if (node->tree_failure == SCAN_UNREADABLE)
        enqueue(node);
    if (node->kind == NODE_FOREIGN && !make_pending(node))
        return -ENOMEM;
    return 0;
}

static bool is_gone(int status)
{
    return status == -ENOENT || status == -ENODEV || status == -ENAMETOOLONG;
}

/*
 * Asks the nearest cgroup at or above the path that the daemon can see. Ids only rise, so one whose
 * id is above `latest_id` is a later namesake, and is passed over.
 */
static int check_owner(const struct scan *scan, const char *path, uint64_t latest_id)
{
    struct kernel_cgroup cgroup;
    char ancestor[PATH_MAX];

    snprintf(ancestor, sizeof(ancestor), "%s", path);
    for (;;) {
        int status = kernel_cgroup_describe(scan->tree->kernel, ancestor, &cgroup);
        char *slash = strrchr(ancestor, '/');

        if (status == 0 && cgroup.id <= latest_id)
            return cgroup.owner == scan->request.owner ? 0 : -EPERM;
        if (status && status != -EACCES && !is_gone(status))
            return status;
        if (!*ancestor)
            return -EPERM;
        *(slash ? slash : ancestor) = '\0';
    }
}

bool scan_may_count(const struct scan *scan, const char *path)
{
    return scan->request.any_owner || check_owner(scan, path, UINT64_MAX) != -EPERM;
}

/* Whether the cgroup is the node's own or a descendant of it, rather than of a namesake. */
static bool holds(const struct node *node, const char *path, uint64_t id)
{
    struct kernel_cgroup present;

    if (!strcmp(path, node->path) || id < node->match.id)
        return id == node->match.id;

    int status = kernel_cgroup_describe(node->scan->tree->kernel, node->path, &present);

    if (status)
        return is_gone(status);
    return present.id == node->match.id || present.id > id;
}

int scan_check_owner(const struct scan *scan, const char *match, const char *path, uint64_t id)
{
    const struct node *node = find(scan, match);

    if (scan->request.any_owner || (node && node->kind == NODE_REPORTED && holds(node, path, id)))
        return 0;
    return check_owner(scan, match, id);
}

enum scan_relation scan_relate(const struct scan *scan, const char *path, size_t *length)
{
    struct pattern_state state = patterns_at_root(&scan->patterns);
    /* The cgroup filesystem does not hold names to NAME_MAX. */
    char name[PATH_MAX];

    for (*length = 0; !patterns_match(&scan->patterns, &state);) {
        struct pattern_state parent = state;

        if (!path[*length])
            return SCAN_ABOVE_MATCHES;
        if (*length)
            ++*length;

        size_t size = strcspn(path + *length, "/");

        snprintf(name, sizeof(name), "%.*s", (int)size, path + *length);
        *length += size;
        if (!patterns_enter(&scan->patterns, &parent, name, &state))
            return SCAN_OUTSIDE;
    }
    return SCAN_WITHIN_MATCH;
}

/* The cgroup at this path was not seen while it lived, or was not watched while something ran. */
static void report_missed(const struct scan *scan, const char *path)
{
    size_t length;

    if (!scan->following || !scan_may_count(scan, path))
        return;
    if (scan_relate(scan, path, &length) == SCAN_WITHIN_MATCH)
        scan->listener->missed(scan->listener, path);
    else
        scan->listener->missed(scan->listener, NULL);
}

/* What a folder that the daemon may not read hides from a user is not the user's. */
static enum scan_failure scan_failure_of(const struct node *folder, int status)
{
    if (!status)
        return SCAN_SEES_ALL;
    if (status != -EACCES)
        return SCAN_UNWATCHED;
    return scan_may_count(folder->scan, folder->path) ? SCAN_UNREADABLE : SCAN_SEES_ALL;
}

static int list_folder(struct node *folder)
{
    struct scan *scan = folder->scan;
    struct kernel *kernel = scan->tree->kernel;
    struct node *child;
    int watched = 0;

    dequeue(folder);
    /* Watching first, so that no child slips in between. */
    if (!folder->watcher.watch)
        watched = cgroup_tree_watch(scan->tree, folder->path, &folder->watcher);
    if (folder->fresh && cgroup_has_run(kernel, folder->path))
        report_missed(scan, folder->path);
    folder->fresh = false;
    LIST_FOREACH (child, &folder->children, sibling_link)
        child->unseen = true;

    int status = kernel_cgroup_list_children(kernel, folder->path, meet_child, folder);

    /* Its parent's watch tells of that. */
    if (is_gone(status))
        return 0;
    for (struct node *next = LIST_FIRST(&folder->children); !status && (child = next);) {
        next = LIST_NEXT(child, sibling_link);
        if (child->unseen)
            remove_node(child);
    }
    if (!status)
        status = watched;
    if (folder->tree_failure != SCAN_SEES_ALL && !status)
        report_missed(scan, folder->path);
    set_scan_failure(folder, scan_failure_of(folder, status));
    folder->refused = status == -EACCES;
    return status == -EACCES ? 0 : status;
}

static int find_root(struct scan *scan)
{
    struct pattern_state state = patterns_at_root(&scan->patterns);
    struct kernel_cgroup root;
    int status = kernel_cgroup_describe(scan->tree->kernel, "", &root);

    scan->needs_root = false;
    return status ? status : add_node(scan, NULL, "", root.id, &state);
}

/* After a failure, the next listing of its folder finds it again. */
static int drop(struct node *node, int status)
{
    if (node->parent)
        set_scan_failure(node->parent, SCAN_UNWATCHED);
    remove_node(node);
    return status;
}

static int report_match(struct node *node)
{
    struct scan *scan = node->scan;
    struct kernel_cgroup cgroup = {.id = node->match.id};
    int status = 0;

    node->kind = NODE_FOREIGN;
    if (!scan->request.any_owner)
        status = kernel_cgroup_describe(scan->tree->kernel, node->path, &cgroup);
    if (is_gone(status) || cgroup.id != node->match.id) {
        report_missed(scan, node->path);
        return 0;
    }
    if (status)
        return drop(node, status);
    if (!scan->request.any_owner && cgroup.owner != scan->request.owner)
        return -EPERM;
    if (!scan->listener->found(scan->listener, &node->match))
        return drop(node, -ENOMEM);
    node->kind = NODE_REPORTED;
    return 0;
}

static int last_first(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left;
    const struct node *b = *(struct node *const *)right;

    return strcmp(b ? b->path : "", a ? a->path : "");
}

static struct node *take_pending(struct scan *scan)
{
    if (!scan->pending_sorted) {
        qsort(scan->pending, scan->pending_count, sizeof(*scan->pending), last_first);
        for (size_t i = 0; i < scan->pending_count; i++)
            if (scan->pending[i])
                scan->pending[i]->pending_index = i;
        scan->pending_sorted = true;
    }
    return scan->pending[--scan->pending_count];
}

static bool is_given_away(const struct node *node, uid_t owner)
{
    const struct scan_request *request = &node->scan->request;

    return node->kind == NODE_REPORTED && !request->any_owner && owner != request->owner;
}

/* By now the path may name a later cgroup than the one that the change was about. */
static int apply_change(struct scan *scan, enum kernel_cgroup_change kind, char *path)
{
    struct kernel_cgroup cgroup;
    struct node *node = find(scan, path);
    char *slash = strrchr(path, '/');

    if (slash)
        *slash = '\0';

    struct node *folder = find(scan, slash ? path : "");

    if (slash)
        *slash = '/';
    if (!folder)
        return 0;

    int status = kernel_cgroup_describe(scan->tree->kernel, path, &cgroup);
    bool node_is_gone = node && (is_gone(status) || (!status && cgroup.id != node->match.id));
    bool given_away = node && !status && !node_is_gone && is_given_away(node, cgroup.owner);

    if (given_away || (kind == KERNEL_CGROUP_REMOVED && node_is_gone))
        remove_node(node);
    else if (kind == KERNEL_CGROUP_REMOVED)
        report_missed(scan, path);
    else if (node_is_gone)
        return 0; /* Its removal is still to come. */
    if (!status)
        status = meet_child(folder, slash ? slash + 1 : path, cgroup.id);
    if (!status || is_gone(status))
        return 0;
    enqueue(folder);
    return status;
}

static struct change *take_change(struct scan *scan)
{
    struct change *change = STAILQ_FIRST(&scan->changes);

    if (change) {
        STAILQ_REMOVE_HEAD(&scan->changes, link);
        scan->change_count--;
    }
    return change;
}

bool scan_is_listing(const struct scan *scan)
{
    return scan->needs_root || !TAILQ_EMPTY(&scan->queue) || scan->pending_count;
}

bool scan_is_idle(const struct scan *scan)
{
    return !scan_is_listing(scan) && !scan->change_count;
}

int scan_step(struct scan *scan, struct error *error)
{
    char path[PATH_MAX];
    int status = 0;

    snprintf(path, sizeof(path), "%s", scan->request.patterns[0]);
    if (scan->changes_lost)
        scan->listener->missed(scan->listener, NULL);
    scan->changes_lost = false;
    if (scan->needs_root) {
        status = find_root(scan);
    } else if (!TAILQ_EMPTY(&scan->queue)) {
        status = list_folder(TAILQ_FIRST(&scan->queue));
    } else if (scan->pending_count) {
        struct node *node = take_pending(scan);

        if (node) {
            snprintf(path, sizeof(path), "%s", cgroup_key(node->path));
            status = report_match(node);
        }
    } else if (scan->change_count) {
        struct change *change = take_change(scan);

        status = apply_change(scan, change->kind, change->path);
        free(change);
    }
    if (!scan_is_listing(scan))
        scan->following = true;
    if (status)
        cgroup_explain(-status, path, error);
    return status;
}

enum scan_failure scan_failure(const struct scan *scan)
{
    if (!scan->root || !LIST_EMPTY(&scan->failed[SCAN_UNWATCHED]))
        return SCAN_UNWATCHED;
    return LIST_EMPTY(&scan->failed[SCAN_UNREADABLE]) ? SCAN_SEES_ALL : SCAN_UNREADABLE;
}

/* The node at the path, or else the nearest one above it. NULL if there is no root. */
static const struct node *find_nearest(const struct scan *scan, const char *path)
{
    const struct node *node;
    char ancestor[PATH_MAX];

    snprintf(ancestor, sizeof(ancestor), "%s", path);
    while (!(node = find(scan, ancestor)) && *ancestor) {
        char *slash = strrchr(ancestor, '/');

        *(slash ? slash : ancestor) = '\0';
    }
    return node;
}

bool scan_is_hidden(const struct scan *scan, const char *path)
{
    const struct node *node = find_nearest(scan, path);
    struct kernel_cgroup cgroup;
    size_t length;

    if (node && node->tree_failure == SCAN_SEES_ALL && !node->refused)
        return false;
    if (scan_relate(scan, path, &length) != SCAN_WITHIN_MATCH || path[length])
        return false;
    if (is_gone(kernel_cgroup_describe(scan->tree->kernel, path, &cgroup)))
        return false;
    return scan_may_count(scan, path);
}

void scan_retry(struct scan *scan)
{
    struct node *folder;

    scan->needs_root = !scan->root;
    LIST_FOREACH (folder, &scan->failed[SCAN_UNWATCHED], failed_link)
        enqueue(folder);
}

struct scan *scan_new(struct cgroup_tree *tree, const struct scan_request *request,
                      struct scan_listener *listener, struct error *error)
{
    struct scan *scan = malloc(sizeof(*scan));

    if (!scan)
        return error_no_memory(error);
    *scan =
        (struct scan){.tree = tree, .request = *request, .listener = listener, .needs_root = true};
    TAILQ_INIT(&scan->queue);
    STAILQ_INIT(&scan->changes);
    if (!patterns_init(&scan->patterns, request->patterns, request->pattern_count, error)) {
        free(scan);
        return NULL;
    }
    return scan;
}

void scan_free(struct scan *scan)
{
    if (!scan)
        return;
    scan->listener = NULL;
    if (scan->root)
        remove_node(scan->root);
    for (struct change *change; (change = take_change(scan));)
        free(change);
    free(scan->pending);
    patterns_free(&scan->patterns);
    free(scan);
}
