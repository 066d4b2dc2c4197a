#include "daemon/catalog/tables/table_entry.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/buffer.h"

/* Fields that become a term each, unless they are 0. */
static const char *const term_fields[][2] = {
    {"UMask", "umask"},           {"CounterMask", "cmask"},       {"Invert", "inv"},
    {"EdgeDetect", "edge"},       {"AnyThread", "any"},           {"PortMask", "ch_mask"},
    {"FCMask", "fc_mask"},        {"NodeType", "type"},           {"RdWrMask", "rdwrmask"},
    {"EnAllCores", "enallcores"}, {"EnAllSlices", "enallslices"}, {"SliceId", "sliceid"},
    {"ThreadMask", "threadmask"},
};

/* The tables give Intel's fixed counters made-up codes. These real ones run on any counter. */
static const char *const fixed_events[][2] = {
    {"inst_retired.any", "event=0xc0"},
    {"inst_retired.any_p", "event=0xc0"},
    {"cpu_clk_unhalted.thread", "event=0x3c"},
    {"cpu_clk_unhalted.core", "event=0x3c"},
    {"cpu_clk_unhalted.thread_any", "event=0x3c,any=1"},
    {"cpu_clk_unhalted.ref", "event=0,umask=3"},
};

/* Each applies while the field still holds the wrong text. */
static const struct {
    const char *name;
    const char *field;
    const char *wrong;
    const char *right;
} errata[] = {
    /* On Skylake and Cascade Lake servers it repeats the mask of 4_FLOPS. */
    {"FP_ARITH_INST_RETIRED.8_FLOPS", "UMask", "0x18", "0x60"},
    /* It takes the count to be in the chip's unit of energy, which Linux has made 2^-32 J. */
    {"tma_info_system_power", "MetricExpr", "power@energy\\-pkg@ * ",
     "power@energy\\-pkg@ / 4294967296 / duration_time"},
};

/* Any other unit is "uncore_" and its name in lower case. */
static const char *const pmus_of_units[][2] = {
    {"CBO", "uncore_cbox"},   {"SBO", "uncore_sbox"},       {"QPI LL", "uncore_qpi"},
    {"UPI LL", "uncore_upi"}, {"iMPH-U", "uncore_arb"},     {"L3PMC", "amd_l3"},
    {"DFPMC", "amd_df"},      {"UMCPMC", "amd_umc"},        {"CPU-M-CF", "cpum_cf"},
    {"CPU-M-SF", "cpum_sf"},  {"PAI-CRYPTO", "pai_crypto"}, {"PAI-EXT", "pai_ext"},
};
static const char *const units_named_as_pmus[] = {"cpu", "arm_", "hisi_", "imx", "ali_"};

/* Leaves `out` alone if the field is absent or empty. */
static bool get_text(const json_t *fields, const char *key, const char **out, struct error *error)
{
    const json_t *value = json_object_get(fields, key);

    if (value && !json_is_string(value))
        return FAIL(error, ERROR_INVALID, "\"%s\" is not a string", key);
    if (json_string_length(value))
        *out = json_string_value(value);
    return true;
}

/* Of a list, it takes the first. */
static bool get_number(const json_t *fields, const char *key, uint64_t *out, struct error *error)
{
    const char *text = "0";
    char *end;

    if (!get_text(fields, key, &text, error))
        return false;
    errno = 0;
    *out = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (errno || !isdigit((unsigned char)*text) || (*end && *end != ','))
        return FAIL(error, ERROR_INVALID,
                    "\"%s\" is \"%.40s\", which is no number of up to 64 bits", key, text);
    return true;
}

static bool copy(char **out, const char *text, struct error *error)
{
    if (text)
        *out = strdup(text);
    return *out || !text || FAIL_MEMORY(error);
}

static bool copy_text(const json_t *fields, const char *key, char **out, struct error *error)
{
    const char *text = NULL;

    return get_text(fields, key, &text, error) && copy(out, text, error);
}

static bool append_code(const json_t *fields, struct buffer *terms, struct error *error)
{
    const char *key = "EventCode";
    const char *term = "event";
    uint64_t code;
    uint64_t extension;

    if (json_object_get(fields, "ConfigCode")) {
        key = "ConfigCode";
        term = "config";
    } else if (json_object_get(fields, "EventidCode")) {
        key = "EventidCode";
        term = "eventid";
    }
    if (!get_number(fields, key, &code, error) || !get_number(fields, "ExtSel", &extension, error))
        return false;
    buffer_printf(terms, "%s=%#" PRIx64, term, code | extension << 8);
    return true;
}

/* Some events keep a filter in a register of its own, for which the driver has a term. */
static bool append_register(const json_t *fields, struct buffer *terms, struct error *error)
{
    const char *term;
    uint64_t address;
    uint64_t value;

    if (!get_number(fields, "MSRIndex", &address, error) ||
        !get_number(fields, "MSRValue", &value, error))
        return false;
    switch (address) {
    case 0:
        return true;
    case 0x1a6:
    case 0x1a7:
        term = "offcore_rsp";
        break;
    case 0x3f6:
        term = "ldlat";
        break;
    case 0x3f7:
        term = "frontend";
        break;
    default:
        return FAIL(error, ERROR_INVALID, "pmud knows no term for the \"MSRIndex\" %#" PRIx64,
                    address);
    }
    buffer_printf(terms, ",%s=%#" PRIx64, term, value);
    return true;
}

static bool write_terms(const json_t *fields, const char *name, struct buffer *terms,
                        struct error *error)
{
    const char *filter = NULL;

    for (size_t i = 0; i < ARRAY_LENGTH(fixed_events); i++) {
        if (strcasecmp(name, fixed_events[i][0]) == 0) {
            buffer_append_text(terms, fixed_events[i][1]);
            return true;
        }
    }
    if (!append_code(fields, terms, error))
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(term_fields); i++) {
        uint64_t value;

        if (!get_number(fields, term_fields[i][0], &value, error))
            return false;
        if (value)
            buffer_printf(terms, ",%s=%#" PRIx64, term_fields[i][1], value);
    }
    if (!get_text(fields, "Filter", &filter, error))
        return false;
    if (filter)
        buffer_printf(terms, ",%s", filter);
    return append_register(fields, terms, error);
}

/* "0,1,2,3". Anything else, such as "Fixed counter 1", leaves the choice to the backend. */
static uint32_t parse_counters(const char *list)
{
    uint32_t counters = 0;

    while (list && isdigit((unsigned char)*list)) {
        char *end;
        unsigned long number = strtoul(list, &end, 10);

        if (number >= 32)
            return 0;
        counters |= UINT32_C(1) << number;
        list = end + strspn(end, ", ");
    }
    return counters;
}

static bool parse_event(struct table_entry *entry, const json_t *fields, struct error *error)
{
    CLEANUP(buffer_free) struct buffer terms = {0};
    const json_t *latency = json_object_get(fields, "RetirementLatencyMean");

    entry->counters = parse_counters(json_string_value(json_object_get(fields, "Counter")));
    entry->mean_latency = json_is_number(latency) ? json_number_value(latency) : NAN;
    if (!write_terms(fields, entry->name, &terms, error))
        return false;
    if (terms.failed)
        return FAIL_MEMORY(error);
    return copy(&entry->definition, terms.data, error);
}

static bool parse_metric(struct table_entry *entry, const json_t *fields, struct error *error)
{
    if (!copy_text(fields, "MetricExpr", &entry->definition, error))
        return false;
    return entry->definition || FAIL(error, ERROR_INVALID, "it has no \"MetricExpr\"");
}

static bool parse_pmu(struct table_entry *entry, const json_t *fields, struct error *error)
{
    const char *unit = NULL;
    char name[80];

    if (!get_text(fields, "Unit", &unit, error))
        return false;
    if (!unit)
        return true;
    for (size_t i = 0; i < ARRAY_LENGTH(pmus_of_units); i++)
        if (strcmp(unit, pmus_of_units[i][0]) == 0)
            return copy(&entry->pmu, pmus_of_units[i][1], error);
    for (size_t i = 0; i < ARRAY_LENGTH(units_named_as_pmus); i++)
        if (strncmp(unit, units_named_as_pmus[i], strlen(units_named_as_pmus[i])) == 0)
            return copy(&entry->pmu, unit, error);
    snprintf(name, sizeof(name), "uncore_%s", unit);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return copy(&entry->pmu, name, error);
}

/* A factor and a unit, as in "64Bytes". A share in percent becomes a fraction, as all shares are.
 */
static bool parse_scale(struct table_entry *entry, const json_t *fields, struct error *error)
{
    const char *text = "1";
    char *unit;

    if (!get_text(fields, "ScaleUnit", &text, error))
        return false;
    entry->scale = strtod(text, &unit);
    if (!isfinite(entry->scale) || entry->scale <= 0)
        return FAIL(error, ERROR_INVALID,
                    "\"ScaleUnit\" is \"%.40s\", which does not begin with a positive number",
                    text);
    unit += strspn(unit, " ");
    if (*unit != '%' && strncmp(unit, "percent", strlen("percent")) != 0)
        return copy(&entry->unit, *unit ? unit : NULL, error);
    entry->scale /= 100;
    return copy(&entry->unit, "fraction", error);
}

static bool correct(json_t *fields, const char *name, struct error *error)
{
    for (size_t i = 0; i < ARRAY_LENGTH(errata); i++) {
        if (strcasecmp(name, errata[i].name) != 0)
            continue;

        const char *text = json_string_value(json_object_get(fields, errata[i].field));

        if (text && strncmp(text, errata[i].wrong, strlen(errata[i].wrong)) == 0 &&
            json_object_set_new(fields, errata[i].field, json_string(errata[i].right)) != 0)
            return FAIL_MEMORY(error);
    }
    return true;
}

bool table_entry_parse(struct table_entry *entry, json_t *fields, struct error *error)
{
    const char *description = NULL;

    if (!correct(fields, entry->name, error) || !parse_pmu(entry, fields, error) ||
        !copy_text(fields, "Compat", &entry->compat, error) ||
        !get_text(fields, "PublicDescription", &description, error) ||
        !get_text(fields, "BriefDescription", &description, error) ||
        !copy(&entry->description, description, error) || !parse_scale(entry, fields, error))
        return false;
    if (entry->kind == ENTRY_EVENT)
        return parse_event(entry, fields, error);
    return parse_metric(entry, fields, error);
}

void table_entry_clear(struct table_entry *entry)
{
    free(entry->name);
    free(entry->description);
    free(entry->pmu);
    free(entry->compat);
    free(entry->definition);
    free(entry->unit);
    free(entry->origin);
    free(entry->problem);
    free(entry->members);
}

bool table_entry_is_for_cores(const struct table_entry *entry)
{
    return !entry->pmu || strncmp(entry->pmu, "cpu_", strlen("cpu_")) == 0 ||
           strcmp(entry->pmu, "cpu") == 0 || strcmp(entry->pmu, "cpum_cf") == 0;
}

/* A box is numbered in decimal, or by its address in at least three hex digits. */
static bool is_box_number(const char *suffix)
{
    if (!*suffix)
        return true;
    if (*suffix == '_')
        suffix++;
    if (!*suffix || suffix[strspn(suffix, "0123456789abcdef")])
        return false;
    return !suffix[strspn(suffix, "0123456789")] || strlen(suffix) > 2;
}

bool table_entry_fits_pmu(const struct table_entry *entry, const char *pmu_name)
{
    const char *wanted = entry->pmu;

    for (;;) {
        size_t length = strcspn(wanted, ",");

        if (strncmp(pmu_name, wanted, length) != 0)
            return false;
        pmu_name += length;
        if (!wanted[length])
            return is_box_number(pmu_name);
        wanted += length + 1;
        pmu_name += strspn(pmu_name, "0123456789_");
    }
}
