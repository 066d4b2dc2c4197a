/* The kinds of section, their keys, and what each key's value means. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/config/source.h"

#define SECTION_KEYS_MAX 4

/* One setting, which goes into the configuration's newest section of its kind. */
struct setting {
    struct config *config;
    const struct source *source;
    unsigned line;
    /* Not blank. May be changed in place. */
    char *value;
};

struct section_key {
    const char *name;
    bool (*assign)(const struct setting *setting);
};

struct section_kind {
    const char *name;
    /*
     * Adds a section, which takes over the name; false when out of memory. NULL for the kind that
     * has no name, and no key that it needs. The others need their first.
     */
    bool (*add)(struct config *config, char *name, unsigned line);
    struct section_key keys[SECTION_KEYS_MAX];
};

#define SECTION_KIND_COUNT 4
extern const struct section_kind section_kinds[SECTION_KIND_COUNT];

/* Takes off white space, and then a pair of quotes around the whole, in place. */
char *text_unwrap(char *text);
