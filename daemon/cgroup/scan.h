/*
 * Finds the cgroups that patterns match, and follows them as they come and go. It watches every
 * folder where a match could appear, and never looks inside a match, whose count includes its
 * descendants. The work for a change does not depend on the number of cgroups.
 */
#pragma once

#include "daemon/cgroup/cgroup.h"
#include "daemon/cgroup/pattern.h"
#include "daemon/cgroup/tree.h"

/* It lasts from `found` until `gone` returns. */
struct match {
    const char *path;
    uint64_t id;
    /* The listener's. */
    void *state;
};

/* All are called from scan_step(). */
struct scan_listener {
    /* Those that are found together come in order of path. False when out of memory. */
    bool (*found)(struct scan_listener *listener, struct match *match);
    void (*gone)(struct scan_listener *listener, struct match *match);
    /* A match has come and gone unseen. With NULL, some may have. */
    void (*missed)(struct scan_listener *listener, const char *path);
};

struct scan_request {
    /* They must outlive the scan. */
    const char *const *patterns;
    size_t pattern_count;
    /* Only this owner's cgroups match, unless `any_owner`. */
    uid_t owner;
    bool any_owner;
};

struct scan;

struct scan *scan_new(struct cgroup_tree *tree, const struct scan_request *request,
                      struct scan_listener *listener, struct error *error);
/* Accepts NULL. It does not call the listener. */
void scan_free(struct scan *scan);

/* Whether folders wait to be listed, or matches to be reported. It begins so. */
bool scan_is_listing(const struct scan *scan);
bool scan_is_idle(const struct scan *scan);
/*
 * Lists one folder, reports one match or looks into one change. Returns 0, or a negative errno that
 * `error` explains: -EPERM for a match of another owner, which is left out. Go on after any of
 * them.
 */
int scan_step(struct scan *scan, struct error *error);

/* Why some folder cannot be followed, so that matches may be going unseen. */
enum scan_failure {
    SCAN_SEES_ALL,
    /* It is listed again when its rights change. */
    SCAN_UNREADABLE,
    /* It is listed again after scan_retry(). */
    SCAN_UNWATCHED,
};

enum scan_failure scan_failure(const struct scan *scan);
void scan_retry(struct scan *scan);
/* Whether a match that the user may count could exist at this path without the scan's knowledge. */
bool scan_is_hidden(const struct scan *scan, const char *path);

enum scan_relation { SCAN_OUTSIDE, SCAN_ABOVE_MATCHES, SCAN_WITHIN_MATCH };

/*
 * Where a path lies, whether or not it exists. Within a match, `length` is that of the match's own
 * path. Ask scan_check_owner() about its owner.
 */
enum scan_relation scan_relate(const struct scan *scan, const char *path, size_t *length);
/*
 * False if the cgroup is known to be another user's. One that is gone, or in a folder that the
 * daemon may not read, belongs to the owner of its nearest ancestor that is neither.
 */
bool scan_may_count(const struct scan *scan, const char *path);
/*
 * For work that the cgroup with this path and id did at some time, within `match`. Returns 0 if the
 * match was the user's, -EPERM if it was not, or another negative errno if that cannot be found
 * out.
 */
int scan_check_owner(const struct scan *scan, const char *match, const char *path, uint64_t id);
