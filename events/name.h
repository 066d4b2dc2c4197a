/* The syntax of names: the suffixes :u and :k, raw codes, and pmu/term=value,.../. */
#pragma once

#include "base/error.h"

#define EVENT_NAME_MAX 255
#define EVENT_TERMS_MAX 24

enum event_mode { MODE_ALL, MODE_USER, MODE_KERNEL };

struct event_name {
    /* Without the suffix. */
    char base[EVENT_NAME_MAX + 1];
    enum event_mode mode;
};

/* Fails with ERROR_INVALID, or ERROR_LIMIT if it is too long. */
bool event_name_parse(const char *text, struct event_name *out, struct error *error);
/* "", ":u" or ":k". */
const char *event_mode_suffix(enum event_mode mode);

/* "r01c2", or "r0x1c2". */
bool event_name_raw_code(const char *name, uint64_t *config);

struct event_term {
    const char *key;
    /* 1 for a key that stands alone. */
    uint64_t value;
    bool has_value;
    /* "key=?": sysfs leaves the value to the user. */
    bool open;
};

/* The pointers lead into `text`, so it must not be copied. */
struct event_terms {
    const char *pmu;
    struct event_term terms[EVENT_TERMS_MAX];
    size_t count;
    char text[EVENT_NAME_MAX + 1];
};

/* Parses "pmu/a=1,b/". Fails with ERROR_INVALID. */
bool event_terms_parse(const char *name, struct event_terms *out, struct error *error);
/* Parses "a=1,b", as the files in a PMU's `events` folder have it. */
bool event_terms_parse_list(const char *list, struct event_terms *out, struct error *error);

/* Where a term's value goes. */
struct event_field {
    /* 0, 1 or 2, for config, config1 or config2. */
    unsigned word;
    uint64_t bits;
};

/* Parses a file of a PMU's `format` folder, such as "config:0-7,32-35". */
bool event_field_parse(const char *layout, struct event_field *out);
/* Spreads a value over the field's bits, lowest first. False if it does not fit. */
bool event_field_store(struct event_field field, uint64_t value, uint64_t *word);
