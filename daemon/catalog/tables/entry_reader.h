/*
 * Reads the entries of perf's JSON files one at a time. A file is an array of flat objects and may
 * have a megabyte, so parsing it whole would stall the loop, and one mistake would lose all of it.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"

/* Zeroed, it has no files. */
struct entry_reader {
    char **paths;
    size_t path_count;
    /* How many of them it has opened. The last of those is in `text`. */
    size_t opened;
    struct buffer text;
    /* The first byte that is not read yet. */
    size_t offset;
    /* Of the latest entry: its number in the file, and the line and byte where it begins. */
    size_t number;
    size_t line;
    size_t start;
};

void entry_reader_free(struct entry_reader *reader);

/* These are false when out of memory. A folder that cannot be listed counts as a broken file. */

/* Adds the folder's own JSON files, in the order of their names. */
bool entry_reader_add_folder(struct entry_reader *reader, const char *folder);
/* Returns false to end the walk. */
typedef bool table_folder_visitor(void *context, const char *folder);
/* Visits the folder and all below it, in the order of their names. */
bool visit_table_folders(const char *folder, table_folder_visitor *visit, void *context);

enum entry_outcome { ENTRY_READ, ENTRY_BROKEN, ENTRIES_ENDED };

/*
 * The caller owns `entry`. For ENTRY_BROKEN, `problem` names the file and the entry, and `entry`
 * has at most the name, or is NULL. Reading can go on after it.
 */
enum entry_outcome entry_reader_next(struct entry_reader *reader, json_t **entry,
                                     struct error *problem);
/* Words a problem of the latest entry, whose name may be NULL. */
void entry_reader_blame(const struct entry_reader *reader, const char *name, const char *cause,
                        struct error *problem);
/* Its name as an event or else as a metric, or NULL. */
const char *entry_name(const json_t *entry);

/* Steps over one of the names in a metric's "MetricGroup". NULL at the end. */
const char *entry_next_group(const char **groups, size_t *length);
