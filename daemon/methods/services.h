/* The parts of the daemon that requests use. They outlive every client. */
#pragma once

#include "daemon/catalog/catalog.h"
#include "daemon/rpc/user.h"

struct services {
    struct kernel *kernel;
    struct loop *loop;
    struct machine *machine;
    struct catalog *catalog;
    struct scheduler *scheduler;
    struct sessions *sessions;
    struct users *users;
    struct served_sessions *served;
    /* Who has reserved the hardware counters, or NULL. */
    struct client *reserver;
};
