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
    /* Why the latest reload failed. The message is empty if it did not. */
    struct error reload_error;
    /* Who has reserved the hardware counters, or NULL. */
    struct client *reserver;
};

/* NULL unless the latest reload failed. */
static inline const char *services_reload_error(const struct services *services)
{
    return services->reload_error.message[0] ? services->reload_error.message : NULL;
}
