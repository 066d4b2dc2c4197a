/* What the two halves of the harness share. */
#pragma once

#include <sys/queue.h>

#include "daemon/service/daemon.h"
#include "proto/framer.h"
#include "tests/sim/harness/harness.h"
#include "tests/sim/kernel/arena.h"

struct harness_client {
    struct harness *harness;
    int socket;
    bool hung_up;
    struct framer framer;
    json_int_t last_id;
    /* Arrays of what has arrived and was not taken yet. */
    json_t *replies;
    json_t *notifications;
    LIST_ENTRY(harness_client) link;
};

struct harness {
    struct kernel *sim;
    bool owns_sim;
    /* What the test itself held before the daemon started. */
    size_t foreign_handles;
    char folder[32];
    char socket_path[48];
    char config_path[48];
    uv_loop_t uv;
    /* Watches the daemon's loop and every client's socket. */
    int poller;
    struct daemon *daemon;
    LIST_HEAD(, harness_client) clients;

    /* The answer to the latest start or reload. */
    bool answered;
    bool accepted;
    struct error refusal;
    bool failed;
    struct error failure;
};

/* Settles, and lets time pass until `done` holds. False if it does not within a virtual minute. */
bool harness_await(struct harness *harness, bool (*done)(const void *context), const void *context);
/* Takes in what waits on a client's socket. */
void harness_read_socket(struct harness_client *client);
void harness_free_client(struct harness_client *client);
