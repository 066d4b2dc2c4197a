#include "daemon/machine/terms.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "events/perf_names.h"

struct search {
    const char *wanted;
    char found[NAME_MAX + 1];
};

static bool note_match(void *context, const char *name, struct error *error)
{
    struct search *search = context;

    (void)error;
    if (strcasecmp(name, search->wanted) == 0)
        snprintf(search->found, sizeof(search->found), "%s", name);
    return true;
}

static const struct model_format *model_formats(const struct pmu *pmu)
{
    /* Only the terms that all such PMUs have in the same place. */
    static const struct model_format intel_uncore[] = {{"event", "config:0-7"},
                                                       {"umask", "config:8-15,32-55"},
                                                       {"cmask", "config:24-28"},
                                                       {"thresh", "config:24-28"},
                                                       {0}};
    static const struct model_format amd_l3[] = {{"event", "config:0-7"},
                                                 {"umask", "config:8-15"},
                                                 {"enallslices", "config:46"},
                                                 {"enallcores", "config:47"},
                                                 {"sliceid", "config:48-50"},
                                                 {"threadmask", "config:56-57"},
                                                 {0}};
    static const struct model_format amd_df[] = {
        {"event", "config:0-7,32-35"}, {"umask", "config:8-15,24-27"}, {0}};
    static const struct model_format amd_umc[] = {
        {"event", "config:0-7"}, {"rdwrmask", "config:8-9"}, {0}};
    static const struct model_format event_only[] = {{"event", "config:0-7"}, {0}};
    static const struct model_format none[] = {{0}};

    if (starts_with(pmu->name, "uncore_"))
        return intel_uncore;
    if (strcmp(pmu->name, "amd_l3") == 0)
        return amd_l3;
    if (strcmp(pmu->name, "amd_df") == 0)
        return amd_df;
    if (starts_with(pmu->name, "amd_umc"))
        return amd_umc;
    if (!pmu->core.model)
        return event_only;
    return pmu->core.model->formats ? pmu->core.model->formats : none;
}

bool pmu_visit_terms(const struct pmu *pmu, name_visitor *visit, void *context, struct error *error)
{
    if (!pmu->from_model)
        return sysfs_list(pmu->host->kernel, visit, context, error, PMU_FOLDER "/%s/format",
                          pmu->name) != LOOKUP_FAILED;
    for (const struct model_format *format = model_formats(pmu); format->name; format++)
        if (!visit(context, format->name, error))
            return false;
    return true;
}

static enum lookup read_layout(const struct pmu *pmu, const char *file, struct buffer *out,
                               struct error *error)
{
    if (!pmu->from_model)
        return sysfs_read(pmu->host->kernel, out, error, PMU_FOLDER "/%s/format/%s", pmu->name,
                          file);
    for (const struct model_format *format = model_formats(pmu); format->name; format++)
        if (strcmp(format->name, file) == 0)
            buffer_append_text(out, format->layout);
    if (!out->failed)
        return LOOKUP_FOUND;
    (void)FAIL_MEMORY(error);
    return LOOKUP_FAILED;
}

static enum lookup find_field(const struct pmu *pmu, const char *key, struct event_field *out,
                              struct error *error)
{
    static const char *const words[] = {"config", "config1", "config2"};
    CLEANUP(buffer_free) struct buffer layout = {0};
    struct search search = {.wanted = key};

    for (unsigned word = 0; word < ARRAY_LENGTH(words); word++) {
        *out = (struct event_field){word, UINT64_MAX};
        if (strcasecmp(key, words[word]) == 0)
            return LOOKUP_FOUND;
    }
    if (!pmu_visit_terms(pmu, note_match, &search, error))
        return LOOKUP_FAILED;
    if (!*search.found)
        return LOOKUP_MISSING;

    enum lookup found = read_layout(pmu, search.found, &layout, error);

    if (found == LOOKUP_FOUND && !event_field_parse(buffer_text(&layout), out))
        return LOOKUP_MISSING;
    return found;
}

enum lookup pmu_apply_term(const struct pmu *pmu, const struct event_term *term,
                           struct event_code *code, struct error *error)
{
    uint64_t *const words[] = {&code->config, &code->config1, &code->config2};
    struct event_field field;
    enum lookup found = find_field(pmu, term->key, &field, error);

    if (found != LOOKUP_FOUND || event_field_store(field, term->value, words[field.word]))
        return found;
    error_set(error, ERROR_INVALID,
              "0x%" PRIx64 " is too large for the term \"%s\" of %s, which "
              "has %u bits",
              term->value, term->key, pmu->name, counter_count(field.bits));
    return LOOKUP_FAILED;
}

struct alias_visit {
    name_visitor *visit;
    void *context;
};

static bool visit_if_alias(void *context, const char *name, struct error *error)
{
    static const char *const details[] = {".scale", ".unit", ".per-pkg", ".snapshot"};
    const struct alias_visit *visit = context;
    const char *dot = strrchr(name, '.');

    for (size_t i = 0; dot && i < ARRAY_LENGTH(details); i++)
        if (strcmp(dot, details[i]) == 0)
            return true;
    return visit->visit(visit->context, name, error);
}

bool pmu_visit_aliases(const struct pmu *pmu, name_visitor *visit, void *context,
                       struct error *error)
{
    if (!pmu->from_model)
        return sysfs_list(pmu->host->kernel, visit_if_alias, &(struct alias_visit){visit, context},
                          error, PMU_FOLDER "/%s/events", pmu->name) != LOOKUP_FAILED;
    for (const struct known_event *event = known_events; event->name; event++)
        if (strcmp(event->pmu, pmu->name) == 0 && !visit(context, event->name, error))
            return false;
    return true;
}

static bool apply_definition(const struct pmu *pmu, const char *text, struct pmu_alias *out,
                             struct error *error)
{
    struct event_terms terms;
    struct error cause = {.kind = ERROR_INVALID};
    enum lookup found =
        event_terms_parse_list(text, &terms, &cause) ? LOOKUP_FOUND : LOOKUP_MISSING;

    for (size_t i = 0; found == LOOKUP_FOUND && i < terms.count; i++) {
        if (terms.terms[i].open)
            snprintf(out->open_term, sizeof(out->open_term), "%s", terms.terms[i].key);
        else
            found = pmu_apply_term(pmu, &terms.terms[i], &out->code, &cause);
    }
    if (found != LOOKUP_FOUND)
        out->refusal = "sysfs defines it with terms that pmud cannot encode";
    if (cause.kind != ERROR_INVALID)
        *error = cause;
    return cause.kind == ERROR_INVALID;
}

static void set_unit(struct pmu_alias *alias, const char *unit)
{
    static const struct {
        const char *given;
        const char *base;
        double factor;
    } units[] = {
        {"Joules", "joules", 1},  {"Bytes", "bytes", 1},    {"B", "bytes", 1},
        {"KiB", "bytes", 0x1p10}, {"MiB", "bytes", 0x1p20}, {"GiB", "bytes", 0x1p30},
    };

    for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
        if (strcasecmp(unit, units[i].given) == 0) {
            unit = units[i].base;
            alias->scale *= units[i].factor;
            break;
        }
    }
    snprintf(alias->unit, sizeof(alias->unit), "%s", unit);
}

bool pmu_make_alias(const struct pmu *pmu, const char *terms, double scale, const char *unit,
                    struct pmu_alias *out, struct error *error)
{
    *out = (struct pmu_alias){.code.type = pmu->type, .scale = scale};
    set_unit(out, unit ? unit : "");
    return apply_definition(pmu, terms, out, error);
}

static bool read_detail(const struct pmu *pmu, const char *file, const char *detail,
                        struct buffer *out, struct error *error)
{
    return sysfs_read(pmu->host->kernel, out, error, PMU_FOLDER "/%s/events/%s%s", pmu->name, file,
                      detail) != LOOKUP_FAILED;
}

static bool read_details(const struct pmu *pmu, const char *file, struct pmu_alias *out,
                         struct error *error)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    if (!read_detail(pmu, file, ".scale", &text, error))
        return false;
    out->scale = text.length ? strtod(text.data, NULL) : 1;
    if (!isfinite(out->scale) || out->scale <= 0) {
        out->scale = 1;
        out->refusal = "its scale in sysfs is not a positive number";
    }
    if (!read_detail(pmu, file, ".unit", &text, error))
        return false;
    set_unit(out, buffer_text(&text));
    if (!read_detail(pmu, file, ".snapshot", &text, error))
        return false;
    if (strcmp(buffer_text(&text), "1") == 0)
        out->refusal = "it is a level and not a count, so it cannot be added up over time or CPUs";
    return true;
}

enum lookup pmu_read_alias(const struct pmu *pmu, const char *file, struct pmu_alias *out,
                           struct error *error)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    *out = (struct pmu_alias){.code.type = pmu->type, .scale = 1};
    if (!read_detail(pmu, file, "", &text, error))
        return LOOKUP_FAILED;
    if (!text.length)
        return LOOKUP_MISSING;
    if (!apply_definition(pmu, text.data, out, error) || !read_details(pmu, file, out, error))
        return LOOKUP_FAILED;
    return LOOKUP_FOUND;
}

enum lookup pmu_find_alias(const struct pmu *pmu, const char *name, struct pmu_alias *out,
                           struct error *error)
{
    struct search search = {.wanted = name};

    if (!pmu_visit_aliases(pmu, note_match, &search, error))
        return LOOKUP_FAILED;
    if (!*search.found)
        return LOOKUP_MISSING;
    if (!pmu->from_model)
        return pmu_read_alias(pmu, search.found, out, error);

    const struct known_event *event = known_event_find(pmu->name, name);

    *out = (struct pmu_alias){.code = {.type = pmu->type, .config = event->config},
                              .scale = event->scale};
    set_unit(out, event->unit ? event->unit : "");
    return LOOKUP_FOUND;
}
