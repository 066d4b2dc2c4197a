/* All the connections of one uid: their rights, their share, and their turns. */
#pragma once

#include "daemon/rpc/state.h"

struct user {
    struct server *server;
    uid_t uid;
    bool administrator;
    /* The administrators', or `own_account`. */
    struct account *account;
    struct account own_account;
    struct fd_quota fd_quota;
    /* When it may next have the counters read, unless it is an administrator. */
    uint64_t next_sweep;
    LIST_HEAD(, connection) connections;
    /* Users take turns, and then their connections do: more connections buy no more time. */
    struct job turn;
    TAILQ_HEAD(, connection) ready;
    LIST_ENTRY(user) link;
};

/* Counts one more connection for the user, if it may have one. */
struct user *user_admit(struct server *server, uid_t uid, struct error *error);
/* Undoes that. The user goes with its last connection. */
void user_release(struct user *user);

/* The descriptors that its sessions may need, or NULL for an administrator. */
struct fd_quota *user_fd_quota(struct user *user);
/* Returns 0 if it may now have counts as new as `not_before`, and otherwise when to ask again. */
uint64_t user_claim_sweep(struct user *user, uint64_t not_before);
/* Closes the connections that hold the most memory, until the user's account and pool fit. */
void user_shed_memory(struct user *user);
