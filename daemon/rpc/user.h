/* All the connections of one uid: their rights, their share, and their turns. */
#pragma once

#include "daemon/rpc/quota.h"
#include "daemon/session/session.h"

struct users;
struct user;

struct users *users_new(struct loop *loop, struct kernel *kernel, struct error *error);
/* Every user must be released by now. */
void users_free(struct users *users);
size_t users_connection_count(const struct users *users);

/* Counts one more connection for the user, if it may have one. That holds a reference. */
struct user *user_connect(struct users *users, uid_t uid, struct error *error);
void user_disconnect(struct user *user);
struct user *user_ref(struct user *user);
void user_unref(struct user *user);

uid_t user_uid(const struct user *user);
bool user_is_administrator(const struct user *user);
struct quota *user_quota(struct user *user);
/* Its share of the descriptors that counting may hold, or NULL for an administrator. */
struct fd_quota *user_fd_quota(struct user *user, size_t budget);
/* Returns 0 if it may now have counts as new as `not_before`, and otherwise when to ask again. */
uint64_t user_claim_sweep(struct user *user, uint64_t not_before);

/*
 * Like job_start() and job_stop(), but users take turns, and then each user's jobs do: more
 * connections buy no more time.
 */
void user_job_start(struct user *user, struct job *job, job_step *step);
void user_job_stop(struct user *user, struct job *job);
