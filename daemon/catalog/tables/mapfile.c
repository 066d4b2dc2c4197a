#include "daemon/catalog/tables/mapfile.h"

#include <regex.h>
#include <stdio.h>

#include "base/files.h"

#define MIDR_VARIANT UINT64_C(0xf00000)
#define MIDR_REVISION UINT64_C(0xf)

bool regex_matches_whole(const char *pattern, const char *text)
{
    regex_t regex;
    regmatch_t match;

    if (regcomp(&regex, pattern, REG_EXTENDED) != 0)
        return false;

    bool matches =
        regexec(&regex, text, 1, &match, 0) == 0 && match.rm_so == 0 && !text[match.rm_eo];

    regfree(&regex);
    return matches;
}

static bool parse_midr(const char *text, uint64_t *out)
{
    char *end;

    *out = strtoull(text, &end, 16);
    return strncmp(text, "0x", 2) == 0 && !*end;
}

/* POWER's id is a number too, but of 8 digits. */
static bool is_arm_id(const char *cpuid, uint64_t *midr)
{
    return parse_midr(cpuid, midr) && strlen(cpuid) == strlen("0x0000000000000000");
}

bool cpuid_matches(const char *pattern, const char *cpuid)
{
    const uint64_t version = MIDR_VARIANT | MIDR_REVISION;
    const char *stepping = strrchr(cpuid, '-');
    char model[128];
    uint64_t midr;
    uint64_t least;

    if (is_arm_id(cpuid, &midr))
        return parse_midr(pattern, &least) && (midr & ~version) == (least & ~version) &&
               (midr & version) >= (least & version);
    if (regex_matches_whole(pattern, cpuid))
        return true;
    if (!stepping)
        return false;
    /* Most of x86's patterns leave out the stepping. */
    snprintf(model, sizeof(model), "%.*s", (int)(stepping - cpuid), cpuid);
    return regex_matches_whole(pattern, model);
}

/* Compiling a pattern takes long, and most can be ruled out by the plain text that they begin with.
 */
static bool may_match(const char *pattern, const char *cpuid)
{
    size_t plain = strcspn(pattern, "([.^\\*?+{");
    uint64_t midr;

    if (is_arm_id(cpuid, &midr) || strchr(pattern, '|') == pattern + strcspn(pattern, "(|"))
        return true;
    return plain < 2 || strncmp(pattern, cpuid, plain - 1) == 0;
}

/* A row is a pattern, a version, a folder and a type. The first that matches has the CPU. */
static bool find_row(char *rows, const char *cpuid, struct table_place *out)
{
    while (rows) {
        char *row = strsep(&rows, "\n");
        const char *pattern = strsep(&row, ",");

        strsep(&row, ",");

        const char *folder = strsep(&row, ",\r");

        if (folder && *pattern != '#' && may_match(pattern, cpuid) &&
            cpuid_matches(pattern, cpuid)) {
            snprintf(out->folder, sizeof(out->folder), "%s", folder);
            return true;
        }
    }
    return false;
}

static const char *const architectures[] = {"x86", "arm64", "powerpc", "riscv", "s390"};

static bool read_mapfile(const char *root, const char *architecture, struct buffer *out)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s/mapfile.csv", root, architecture);
    return file_read(AT_FDCWD, path, out) == 0;
}

bool mapfiles_exist(const char *root)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    for (size_t i = 0; i < ARRAY_LENGTH(architectures); i++)
        if (read_mapfile(root, architectures[i], &text))
            return true;
    return false;
}

bool mapfile_find(const char *root, const char *cpuid, struct table_place *out)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    uint64_t midr;

    for (size_t i = 0; i < ARRAY_LENGTH(architectures); i++) {
        *out = (struct table_place){.architecture = architectures[i]};
        if (!read_mapfile(root, architectures[i], &text))
            continue;
        if (find_row(text.data, cpuid, out))
            return true;
        if (strcmp(architectures[i], "arm64") == 0 && is_arm_id(cpuid, &midr))
            return true;
    }
    return false;
}
