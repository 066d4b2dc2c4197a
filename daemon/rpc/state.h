/* What the server's files share. */
#pragma once

#include "base/log.h"
#include "daemon/rpc/account.h"
#include "daemon/rpc/memo.h"
#include "daemon/rpc/server.h"

#define INSTANCE_LENGTH 12
/* With the NUL that a buffer adds, a full read takes 64 KiB. */
#define READ_SIZE 65535

struct server {
    struct services services;
    uv_poll_t poll;
    int listener;
    struct timer accept_retry;
    /* Tells this run of the daemon from every other. */
    char instance[INSTANCE_LENGTH + 1];
    uint64_t sessions_opened;

    uid_t own_uid;
    LIST_HEAD(, user) users;
    struct account administrators;
    struct account pool;
    /* Handed on from users who leave to those who come, so that reconnecting gains no sweep. */
    uint64_t next_sweep;
    size_t connection_count;

    TAILQ_HEAD(, entry) entries;
    size_t entry_count;
    /* Who has the hardware counters, or NULL. */
    struct connection *reserver;

    struct memo memo;
    struct log_limit log;
    /* Every message is composed here, and every read lands there: idle connections hold neither. */
    struct buffer draft;
    char arrivals[READ_SIZE];
};

#define SERVER_LOG(server, ...)                                                                    \
    log_limited(&(server)->log, loop_now((server)->services.loop), __VA_ARGS__)
