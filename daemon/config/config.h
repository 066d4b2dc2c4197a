/* The configuration file, as plain structs. Names of events are checked by the catalog. */
#pragma once

#include "base/cpuset.h"

#define CONFIG_DEFAULT_PATH "/etc/pmud/pmud.conf"

#define CONFIG_BYTES_MAX 1048576
#define CONFIG_NAME_MAX 64
#define CONFIG_SECTIONS_MAX 1024
#define CONFIG_ITEMS_MAX 1024

struct config_list {
    char **items;
    /* The line that each item stands on. */
    unsigned *lines;
    size_t count;
};

struct config_session {
    char *name;
    unsigned line;
    struct config_list events;
    struct config_list cgroups;
    /* NULL for all. */
    struct cpuset *cpus;
    bool pinned;
};

/* A category, which has events, or a metric, which has an expression. */
struct config_definition {
    char *name;
    /* Of its `events` or `expr`. */
    unsigned line;
    struct config_list events;
    char *expression;
    /* NULL if not set. */
    char *unit;
};

struct config {
    char *path;
    /* NULL if not set. */
    char *socket_group;
    char *event_tables;
    unsigned socket_group_line;
    unsigned event_tables_line;
    /* attribution = native */
    bool native_cgroups;
    struct config_session *sessions;
    size_t session_count;
    struct config_definition *definitions;
    size_t definition_count;
};

/* A missing file is an empty one unless it is `required`. Messages begin with "PATH:LINE: ". */
struct config *config_load(const char *path, bool required, struct error *error);
/* The same for the file's bytes. `path` is only for messages. */
struct config *config_parse(const char *path, const char *bytes, size_t length,
                            struct error *error);
void config_free(struct config *config);
