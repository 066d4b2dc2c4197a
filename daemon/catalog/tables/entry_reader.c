#include "daemon/catalog/tables/entry_reader.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/files.h"

/* An architecture, a vendor, a chip and its "sys". The bound also ends a circle of links. */
#define FOLDER_DEPTH_MAX 4
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACE " \t\r\n"

static const char *const name_keys[] = {"EventName", "MetricName", "ArchStdEvent"};

void entry_reader_free(struct entry_reader *reader)
{
    for (size_t i = 0; i < reader->path_count; i++)
        free(reader->paths[i]);
    free(reader->paths);
    buffer_free(&reader->text);
    *reader = (struct entry_reader){0};
}

/* `name` may be NULL, for the folder itself. */
static bool add_path(struct entry_reader *reader, const char *folder, const char *name)
{
    if (!ARRAY_RESERVE(reader->paths, reader->path_count) ||
        asprintf(&reader->paths[reader->path_count], "%s/%s", folder, name ? name : "") < 0)
        return false;
    reader->path_count++;
    return true;
}

/* metricgroups.json is no array, and only describes the groups. */
static int holds_entries(const struct dirent *file)
{
    return fnmatch("[!.]*.json", file->d_name, 0) == 0 &&
           strcmp(file->d_name, "metricgroups.json") != 0;
}

static void free_listing(struct dirent **listing, int count)
{
    for (int i = 0; i < count; i++)
        free(listing[i]);
    free(listing);
}

bool entry_reader_add_folder(struct entry_reader *reader, const char *folder)
{
    struct dirent **files;
    int count = scandir(folder, &files, holds_entries, alphasort);
    bool added = true;

    if (count < 0)
        return errno != ENOMEM && add_path(reader, folder, NULL);
    for (int i = 0; added && i < count; i++)
        added = add_path(reader, folder, files[i]->d_name);
    free_listing(files, count);
    return added;
}

static int may_be_folder(const struct dirent *file)
{
    return *file->d_name != '.' && file->d_type != DT_REG;
}

static bool walk_folders(const char *folder, unsigned depth, table_folder_visitor *visit,
                         void *context)
{
    struct dirent **files;
    int count = scandir(folder, &files, may_be_folder, alphasort);

    if (count < 0)
        return errno != ENOMEM;

    bool going = visit(context, folder);

    for (int i = 0; going && depth < FOLDER_DEPTH_MAX && i < count; i++) {
        char path[PATH_MAX];

        if ((size_t)snprintf(path, sizeof(path), "%s/%s", folder, files[i]->d_name) < sizeof(path))
            going = walk_folders(path, depth + 1, visit, context);
    }
    free_listing(files, count);
    return going;
}

bool visit_table_folders(const char *folder, table_folder_visitor *visit, void *context)
{
    return walk_folders(folder, 0, visit, context);
}

static enum entry_outcome blame_file(struct entry_reader *reader, const char *cause,
                                     struct error *problem)
{
    error_set(problem, ERROR_INVALID, "%s: %s", reader->paths[reader->opened - 1], cause);
    buffer_free(&reader->text);
    return ENTRY_BROKEN;
}

void entry_reader_blame(const struct entry_reader *reader, const char *name, const char *cause,
                        struct error *problem)
{
    error_set(problem, ERROR_INVALID, "%s:%zu: entry %zu%s%.100s%s: %s",
              reader->paths[reader->opened - 1], reader->line, reader->number, name ? " (" : "",
              name ? name : "", name ? ")" : "", cause);
}

/* Returns why it cannot, or NULL. A pipe or a device would hold up the daemon. */
static const char *open_next(struct entry_reader *reader)
{
    CLEANUP(close_descriptor)
    int file = file_open(AT_FDCWD, reader->paths[reader->opened++], O_NONBLOCK);
    struct stat status;

    if (file < 0)
        return strerror(-file);
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a file that can be read";

    int read = file_read_descriptor(file, &reader->text);

    if (read < 0)
        return strerror(-read);

    const char *text = buffer_text(&reader->text);

    reader->number = reader->start = reader->offset = 0;
    reader->line = 1;
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        reader->offset = strlen(BYTE_ORDER_MARK);
    reader->offset += strspn(text + reader->offset, SPACE);
    return text[reader->offset++] == '['
               ? NULL
               : "it does not begin with \"[\", as a list of entries does";
}

static void begin_entry(struct entry_reader *reader)
{
    const char *end = reader->text.data + reader->offset;

    for (const char *at = reader->text.data + reader->start;
         (at = memchr(at, '\n', (size_t)(end - at))); at++)
        reader->line++;
    reader->start = reader->offset;
    reader->number++;
}

/* Entries hold no objects, so the next one is a "{" that follows a "," or a "}". */
static void skip_broken_entry(struct entry_reader *reader)
{
    char before = '\0';

    for (reader->offset++; reader->offset < reader->text.length; reader->offset++) {
        char letter = reader->text.data[reader->offset];

        if (letter == '{' && (before == ',' || before == '}'))
            return;
        if (!isspace((unsigned char)letter))
            before = letter;
    }
}

/* With its name, the entry can be reported to whoever asks for it. */
static json_t *salvage_name(const struct entry_reader *reader)
{
    const char *text = reader->text.data + reader->start;
    const char *end = reader->text.data + reader->offset;

    for (size_t i = 0; i < ARRAY_LENGTH(name_keys); i++) {
        const char *name = memmem(text, (size_t)(end - text), name_keys[i], strlen(name_keys[i]));

        if (!name)
            continue;
        name += strlen(name_keys[i]);
        name += strspn(name, "\":" SPACE);
        return json_pack("{s:s%}", name_keys[i], name, strcspn(name, "\"," SPACE));
    }
    return NULL;
}

static enum entry_outcome read_entry(struct entry_reader *reader, json_t **entry,
                                     struct error *problem)
{
    json_error_t cause = {.text = "it does not begin with \"{\""};

    begin_entry(reader);
    if (reader->text.data[reader->offset] == '{')
        *entry = json_loadb(reader->text.data + reader->offset,
                            reader->text.length - reader->offset, JSON_DISABLE_EOF_CHECK, &cause);
    if (*entry) {
        reader->offset += (size_t)cause.position;
        return ENTRY_READ;
    }
    skip_broken_entry(reader);
    *entry = salvage_name(reader);
    entry_reader_blame(reader, entry_name(*entry), cause.text, problem);
    if (reader->offset == reader->text.length)
        buffer_free(&reader->text);
    return ENTRY_BROKEN;
}

enum entry_outcome entry_reader_next(struct entry_reader *reader, json_t **entry,
                                     struct error *problem)
{
    *entry = NULL;
    for (;;) {
        if (!reader->text.length) {
            if (reader->opened == reader->path_count)
                return ENTRIES_ENDED;

            const char *cause = open_next(reader);

            if (cause)
                return blame_file(reader, cause, problem);
        }
        reader->offset += strspn(reader->text.data + reader->offset, "," SPACE);
        if (reader->offset == reader->text.length) {
            entry_reader_blame(reader, NULL, "the file is cut short after it", problem);
            buffer_free(&reader->text);
            return ENTRY_BROKEN;
        }
        if (reader->offset + 1 < reader->text.length || reader->text.data[reader->offset] != ']')
            return read_entry(reader, entry, problem);
        buffer_free(&reader->text);
    }
}

const char *entry_name(const json_t *entry)
{
    for (size_t i = 0; i < ARRAY_LENGTH(name_keys); i++) {
        const char *name = json_string_value(json_object_get(entry, name_keys[i]));

        if (name && *name)
            return name;
    }
    return NULL;
}

const char *entry_next_group(const char **groups, size_t *length)
{
    const char *group = *groups + strspn(*groups, "; ");

    *length = strcspn(group, "; ");
    *groups = group + *length;
    return *length ? group : NULL;
}
