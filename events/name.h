/* The syntax of names, which is perf's: modifiers, groups, raw codes and pmu/term=value,.../. */
#pragma once

#include "base/error.h"
#include "proto/protocol.h"

#define EVENT_NAME_MAX PROTO_NAME_MAX
#define EVENT_TERMS_MAX 24
#define EVENT_SUFFIX_SIZE sizeof(":ukhHGID")

enum event_mode { MODE_ALL, MODE_USER, MODE_KERNEL };

struct event_name {
    /* Without its modifiers, a leading slash, or terms that do not choose the event. */
    char base[EVENT_NAME_MAX + 1];
    /* The value of the term `name`, or "". */
    char label[EVENT_NAME_MAX + 1];
    /* A bit for each modifier. The members below follow from them. */
    unsigned modifiers;
    enum event_mode mode;
    bool pinned;
    /* H or G without the other. */
    bool host_only, guest_only;
    /* Why its modifiers cannot be honoured, or NULL. */
    const char *refusal;
};

/*
 * After a colon it takes only u and k for modifiers, since other letters may be a vendor's mask, as
 * in L2_LINES_IN:S. Fails with ERROR_INVALID, or ERROR_LIMIT if the name is too long.
 */
bool event_name_parse(const char *text, struct event_name *out, struct error *error);
/* Takes the other letters for modifiers too, and says whether there were any. */
bool event_name_cut_modifiers(struct event_name *name);
/* Hands down a category's or metric's modifiers. `suffix` gets those that are new to the name. */
void event_name_inherit(struct event_name *name, const struct event_name *outer,
                        char suffix[EVENT_SUFFIX_SIZE]);
/* "", ":u" or ":k". */
const char *event_mode_suffix(enum event_mode mode);

/* "{a,b}", with an optional name before it and modifiers after it. */
struct event_group {
    /* The latest member, with those of the group's modifiers that matter. */
    char member[EVENT_NAME_MAX + 1 + EVENT_SUFFIX_SIZE];
    /* Its length without them. */
    size_t typed_length;
    char suffix[EVENT_SUFFIX_SIZE];
    char members[PROTO_GROUP_MAX + 1];
    size_t position;
};

bool event_name_is_group(const char *text);
/* Fails with ERROR_INVALID or ERROR_LIMIT. A group has at least one member. */
bool event_group_parse(const char *text, struct event_group *out, struct error *error);
/* False after the last member. */
bool event_group_next(struct event_group *group);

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
