#pragma once

#include <pmud.h>

#include "base/buffer.h"
#include "tests/unit/client/fake.h"

/* A library client that is connected to a fake. */
struct pair {
    struct fake fake;
    struct pmud *pmud;
    struct pmud_error error;
};

void pair_open(struct pair *pair);
void pair_close(struct pair *pair);
/* Asserts that the latest error has this code, and a message that holds `words`. */
void pair_assert_error(const struct pair *pair, enum pmud_error_code code, const char *words);
/* Passes a reading's text through the library. NULL if it is refused. */
struct pmud_reading *reading_from(const char *text);

#define PAIR(name)                                                                                 \
    CLEANUP(pair_close) struct pair name;                                                          \
    pair_open(&(name))

#define EMPTY_READING(session) "{'session':'" session "','by':'total','counters':{}}"

void add_connection_tests(TCase *tests);
void add_method_tests(TCase *tests);
void add_reading_tests(TCase *tests);
void add_display_tests(TCase *tests);
void add_name_tests(TCase *tests);
void add_page_tests(TCase *tests);
