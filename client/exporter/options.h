/* The command line. Its strings point into argv. */
#pragma once

#include <pmud.h>

#include "base/error.h"

/* The session label of what -e counts. */
#define ADHOC_SESSION "adhoc"
/* What is counted where there are no standing sessions, and its session label. */
#define FALLBACK_CATEGORY "basic"

enum action { ACTION_SERVE, ACTION_HELP, ACTION_VERSION };

struct options {
    enum action action;
    /* NULL for the library's default. */
    const char *socket_path;
    const char *listen;
    const char *kubelet_logs;
    /* No name is there twice. */
    const char **sessions;
    size_t session_count;
    const char **event_lists;
    size_t event_list_count;
    enum pmud_by by;
    int timeout_ms;
};

/* Call options_free() after a failure too. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_free(struct options *options);
void options_print_help(void);
