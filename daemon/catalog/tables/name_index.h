/*
 * The names in all of perf's tables, for all architectures. It tells a mistake from a name of
 * another CPU without loading any table. It is text: a line of "= " and the names of some tables,
 * such as "= x86/skylake x86/skylakex", and then a line for each name that those have, in lower
 * case. A name may stand in several such sections.
 */
#pragma once

#include "daemon/catalog/tables/entry_reader.h"

/* In the folder of the tables. Installation writes it. */
#define NAME_INDEX_FILE "names.index"

struct index_match {
    /* The table that was asked about has the name, or may have it through a "sys" folder. */
    bool in_table;
    /* The first table that has it, or empty. */
    char example[64];
};

/* `table` may be NULL. */
struct index_match name_index_find(const struct buffer *index, const char *name, const char *table);

typedef bool index_visitor(void *context, const char *name);
/* Visits the names of one table, until the visitor returns false. */
bool name_index_visit(const struct buffer *index, const char *table, index_visitor *visit,
                      void *context);

/* Makes an index with a section for each file, in steps. */
struct index_builder {
    struct buffer index;
    bool finished;

    struct entry_reader reader;
    size_t root_length;
    /* The file of the newest section. */
    const char *section_file;
};

/* These two are false when out of memory. Free the builder either way. */
bool index_builder_init(struct index_builder *builder, const char *root);
bool index_builder_step(struct index_builder *builder);
void index_builder_free(struct index_builder *builder);
