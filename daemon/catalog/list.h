/* Lists the names that a machine offers, and says which of them it cannot count. */
#pragma once

#include "daemon/catalog/resolver.h"

enum catalog_kind {
    CATALOG_EVENT = 1 << 0,
    CATALOG_CATEGORY = 1 << 1,
    CATALOG_METRIC = 1 << 2,
};

/* How far a list finds out whether an item can be counted. Some come in thousands. */
enum item_test { TEST_OPENING, TEST_ENCODING, TEST_NOTHING };

/* How far a list has come. Zeroed, it is at the start. */
struct list_position {
    size_t stage;
    size_t entry;
    bool finished;
};

struct catalog_item {
    enum catalog_kind kind;
    const char *name;
    /* Another name for it, or NULL. */
    const char *alias;
    const char *description;
    /* Why it cannot be counted, or NULL. */
    const char *reason;
    const char *unit;
    /* A category's events or a metric's inputs. */
    const char *const *events;
    size_t event_count;
    const char *expression;
    enum item_test test;
};

/* The item lasts only for the call. Returns false when out of memory. */
typedef bool catalog_visitor(void *context, const struct catalog_item *item);

bool list_names(struct resolver *resolver, unsigned kinds, const char *match,
                struct list_position *position, catalog_visitor *visit, void *context,
                struct error *error);
