/* Takes requests to their methods. */
#pragma once

#include "daemon/methods/handlers.h"

#define METHOD_PARAMS_MAX 6

struct method {
    const char *name;
    method_handler *handle;
    /* How many of the first parameters must be given. */
    size_t required;
    const char *params[METHOD_PARAMS_MAX + 1];
};

/* Ends with one that has no name. */
extern const struct method methods[];

/* What a server needs to serve them. */
struct service methods_service(struct services *services);
