#include "daemon/catalog/tables/name_index.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>

#include "events/name.h"

#define ENTRIES_PER_STEP 32
#define HEADING "= "

/* As model_names_equal() compares them. No name may pass for a heading or for two lines. */
static char fold(char letter)
{
    if (letter == ':')
        return '.';
    if (isspace((unsigned char)letter))
        return '_';
    return (char)tolower((unsigned char)letter);
}

/* `tables` is the rest of a heading. */
static bool lists_table(const char *tables, const char *table)
{
    size_t architecture = strcspn(table, "/") + 1;

    while (*tables && *tables != '\n') {
        size_t length = strcspn(tables, " \n");
        bool is_system = length > strlen("/sys") &&
                         strncmp(tables + length - strlen("/sys"), "/sys", strlen("/sys")) == 0;

        if (length == strlen(table) && strncmp(tables, table, length) == 0)
            return true;
        if (is_system && strncmp(tables, table, architecture) == 0)
            return true;
        tables += length + strspn(tables + length, " ");
    }
    return false;
}

/* The rest of the heading above a line, or NULL. */
static const char *tables_above(const char *text, const char *line)
{
    while ((line = memrchr(text, *HEADING, (size_t)(line - text))))
        if ((line == text || line[-1] == '\n') && line[1] == HEADING[1])
            return line + strlen(HEADING);
    return NULL;
}

struct index_match name_index_find(const struct buffer *index, const char *name, const char *table)
{
    const char *text = buffer_text(index);
    struct index_match match = {0};
    char line[EVENT_NAME_MAX + 3] = "\n";
    size_t length = 1;

    for (; *name && length <= EVENT_NAME_MAX; name++)
        line[length++] = fold(*name);
    line[length++] = '\n';
    for (const char *at = text; !match.in_table; at++) {
        at = memmem(at, index->length - (size_t)(at - text), line, length);

        const char *tables = at ? tables_above(text, at) : NULL;

        if (!tables)
            break;
        if (!*match.example)
            snprintf(match.example, sizeof(match.example), "%.*s", (int)strcspn(tables, " \n"),
                     tables);
        match.in_table = table && lists_table(tables, table);
    }
    return match;
}

bool name_index_visit(const struct buffer *index, const char *table, index_visitor *visit,
                      void *context)
{
    const char *line = buffer_text(index);
    bool listed = false;

    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        char name[EVENT_NAME_MAX + 1];
        size_t length = (size_t)(end - line);

        if (strncmp(line, HEADING, strlen(HEADING)) == 0) {
            listed = lists_table(line + strlen(HEADING), table);
        } else if (listed && length && length < sizeof(name)) {
            memcpy(name, line, length);
            name[length] = '\0';
            if (!visit(context, name))
                return false;
        }
    }
    return true;
}

/* perf's own tests have an architecture, whose names no CPU has. */
static bool add_folder(void *context, const char *folder)
{
    struct index_builder *builder = context;
    const char *inside = folder + builder->root_length;

    if (!*inside || strcmp(inside, "/test") == 0 ||
        strncmp(inside, "/test/", strlen("/test/")) == 0)
        return true;
    return entry_reader_add_folder(&builder->reader, folder);
}

bool index_builder_init(struct index_builder *builder, const char *root)
{
    *builder = (struct index_builder){.root_length = strlen(root)};
    return visit_table_folders(root, add_folder, builder);
}

void index_builder_free(struct index_builder *builder)
{
    buffer_free(&builder->index);
    entry_reader_free(&builder->reader);
}

static void begin_section(struct index_builder *builder)
{
    const char *file = builder->reader.paths[builder->reader.opened - 1];
    const char *folder = file + builder->root_length + 1;

    if (file == builder->section_file)
        return;
    builder->section_file = file;
    buffer_printf(&builder->index, HEADING "%.*s\n", (int)(strrchr(file, '/') - folder), folder);
}

static void add_name(struct index_builder *builder, const char *name, size_t length)
{
    if (!length || length > EVENT_NAME_MAX)
        return;
    begin_section(builder);
    for (size_t i = 0; i < length; i++)
        buffer_append(&builder->index, &(char){fold(name[i])}, 1);
    buffer_append_text(&builder->index, "\n");
}

static void add_names(struct index_builder *builder, const json_t *entry)
{
    const char *name = entry_name(entry);
    const char *metric = json_string_value(json_object_get(entry, "MetricName"));
    const char *groups = json_string_value(json_object_get(entry, "MetricGroup"));
    size_t length;

    if (name)
        add_name(builder, name, strlen(name));
    if (metric && metric != name)
        add_name(builder, metric, strlen(metric));
    for (const char *group; groups && (group = entry_next_group(&groups, &length));)
        add_name(builder, group, length);
}

/* What is broken is reported when its table is loaded. */
bool index_builder_step(struct index_builder *builder)
{
    assert(!builder->finished);
    for (size_t i = 0; !builder->finished && i < ENTRIES_PER_STEP; i++) {
        struct error problem;
        json_t *entry;

        builder->finished = entry_reader_next(&builder->reader, &entry, &problem) == ENTRIES_ENDED;
        add_names(builder, entry);
        json_decref(entry);
    }
    return !builder->index.failed;
}
