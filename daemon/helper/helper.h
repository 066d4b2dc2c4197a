/* The daemon's end of privilege separation: a forked process that opens events for it. */
#pragma once

#include "base/error.h"
#include "daemon/helper/privilege.h"
#include "daemon/helper/protocol.h"

struct helper {
    pid_t pid;
    /* Hangs up when the helper dies. */
    int channel;
    enum privilege privilege;
    bool may_load;
};

/* Forks the helper, and leaves the caller without capabilities for good. */
bool helper_start(struct helper *helper, struct error *error);
/* Waits until it has ended. */
void helper_stop(struct helper *helper);
/* Returns the only descriptor of a new event, or a negative errno: -EPIPE if the helper is dead. */
int helper_open_event(struct helper *helper, const struct helper_request *request,
                      const struct helper_descriptors *given);
/* Ends the loader. Unless `socket` is negative, starts another that reports to it. */
int helper_set_loader(struct helper *helper, int socket);
