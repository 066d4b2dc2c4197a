#include "daemon/catalog/sysfs_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "daemon/catalog/table_names.h"
#include "events/perf_names.h"

#define UNCORE_PREFIX "uncore_"

/* The length of a PMU's name without the number of its box: that of "uncore_imc" for its "_1". */
static size_t pmu_family_length(const struct pmu *pmu)
{
    size_t whole = strlen(pmu->name);
    size_t length = whole;

    while (pmu->kind == PMU_UNCORE && length && isdigit((unsigned char)pmu->name[length - 1]))
        length--;
    return length > 1 && length < whole && pmu->name[length - 1] == '_' ? length - 1 : whole;
}

static bool spells(const char *name, size_t length, const char *wanted)
{
    return strlen(wanted) == length && strncasecmp(name, wanted, length) == 0;
}

/* "cpu" stands for every type of core, and "uncore_imc" or "imc" for all its numbered boxes. */
static bool answers_to(const struct pmu *pmu, const char *wanted)
{
    size_t family = pmu_family_length(pmu);
    size_t prefix = strlen(UNCORE_PREFIX);

    if (pmu->kind == PMU_SOFTWARE)
        return false;
    /* A model has one box of each kind, which stands for the first. */
    if (pmu->from_model && starts_with(pmu->name, UNCORE_PREFIX) && family == strlen(pmu->name)) {
        char first[PMU_NAME_MAX + sizeof("_0")];

        snprintf(first, sizeof(first), "%s_0", pmu->name);
        if (strcasecmp(first, wanted) == 0 || strcasecmp(first + prefix, wanted) == 0)
            return true;
    }
    /* As in perf, a glob chooses among the boxes of the uncore. */
    if (pmu->kind == PMU_UNCORE && strpbrk(wanted, "*?["))
        return fnmatch(wanted, pmu->name, FNM_CASEFOLD) == 0;
    return strcasecmp(pmu->name, wanted) == 0 || spells(pmu->name, family, wanted) ||
           (pmu->kind == PMU_CORE && strcasecmp(wanted, "cpu") == 0) ||
           (family > prefix && strncmp(pmu->name, UNCORE_PREFIX, prefix) == 0 &&
            (spells(pmu->name + prefix, family - prefix, wanted) ||
             strcasecmp(pmu->name + prefix, wanted) == 0));
}

/* The machine's PMUs in turn, and after them the core PMU that it lacks, if it lacks one. */
static const struct pmu *pmu_at(const struct machine *machine, size_t index)
{
    const struct pmu *core = machine_core_type(machine, 0);

    if (index < machine_pmu_count(machine))
        return machine_pmu(machine, index);
    if (index == machine_pmu_count(machine) && core->host->core_types == 0)
        return core;
    return NULL;
}

/* A word that stands for a whole event: one from sysfs or perf's table, or on a core any name but
 * libpfm4's. */
static enum lookup find_base(struct event_builder *builder, const struct pmu *pmu, const char *word,
                             struct pmu_alias *out, struct error *error)
{
    enum lookup found = pmu_find_alias(pmu, word, out, error);
    struct perf_event event;
    struct model_match match;

    if (found != LOOKUP_MISSING)
        return found;
    *out = (struct pmu_alias){.code.type = pmu->type, .scale = 1};
    if (event_name_raw_code(word, &out->code.config))
        return LOOKUP_FOUND;
    if (pmu->kind != PMU_CORE)
        return table_find_alias(builder, pmu, word, out, error);
    if (perf_event_find(word, &event) && event.type != PERF_TYPE_SOFTWARE) {
        out->code = (struct event_code){.type = event.type, .config = event.config};
        return LOOKUP_FOUND;
    }
    if (!model_find_event(pmu->core.model, word, &match) || match.event->source)
        return table_find_alias(builder, pmu, word, out, error);
    out->code.config = match.config;
    out->refusal = match.event->refusal;
    return LOOKUP_FOUND;
}

static bool append_term(void *context, const char *name, struct error *error)
{
    (void)error;
    buffer_printf(context, "%s, ", name);
    return true;
}

static bool fail_unknown_term(const struct pmu *pmu, const char *key, struct error *error)
{
    CLEANUP(buffer_free) struct buffer terms = {0};

    if (!pmu_visit_terms(pmu, append_term, &terms, error))
        return false;
    if (terms.failed)
        return FAIL_MEMORY(error);
    return FAIL(error, ERROR_INVALID,
                "the PMU %s has no term \"%.60s\"; name at most one event, first, and then any of "
                "%sconfig, config1 and config2",
                pmu->name, key, buffer_text(&terms));
}

static bool apply_terms(const struct pmu *pmu, const struct event_term *terms, size_t count,
                        struct pmu_alias *alias, struct error *error)
{
    if (count && alias->code.type != pmu->type)
        return FAIL(
            error, ERROR_INVALID,
            "a generic event takes no terms; give its code instead, as in %s/event=0x3c,%s=1/",
            pmu->name, terms->key);
    for (size_t i = 0; i < count; i++) {
        enum lookup found = pmu_apply_term(pmu, &terms[i], &alias->code, error);

        if (found == LOOKUP_FAILED)
            return false;
        if (found == LOOKUP_MISSING)
            return fail_unknown_term(pmu, terms[i].key, error);
        if (terms[i].open)
            return FAIL(error, ERROR_INVALID, "the term \"%s\" needs a number", terms[i].key);
        if (strcasecmp(terms[i].key, alias->open_term) == 0)
            *alias->open_term = '\0';
    }
    return true;
}

/* Otherwise it is another CPU's event, and `outcome` is LOOKUP_MISSING, or the search has failed.
 */
static bool is_meant_as_term(struct event_builder *builder, const struct pmu *pmu,
                             const struct event_term *word, enum lookup *outcome,
                             struct error *error)
{
    struct event_code code = {0};
    struct index_match match;
    enum lookup as_term = pmu_apply_term(pmu, word, &code, error);

    if (as_term != LOOKUP_MISSING)
        return true;

    enum lookup elsewhere =
        table_search_anywhere(&builder->resolver->tables, word->key, &match, error);

    *outcome = elsewhere == LOOKUP_FAILED ? LOOKUP_FAILED : LOOKUP_MISSING;
    return elsewhere == LOOKUP_MISSING;
}

static enum lookup add_on_pmu(struct event_builder *builder, const struct pmu *pmu,
                              const struct event_terms *terms, struct error *error)
{
    struct pmu_alias alias = {.code.type = pmu->type, .scale = 1};
    size_t used = 0;

    if (!terms->terms->has_value) {
        enum lookup base = find_base(builder, pmu, terms->terms->key, &alias, error);

        if (builder->event->reason)
            return base;
        /* A lone word is meant as an event. Before other terms, it may be a flag such as `inv`. */
        if (base == LOOKUP_FOUND)
            used = 1;
        else if (base == LOOKUP_FAILED || terms->count == 1 ||
                 !is_meant_as_term(builder, pmu, terms->terms, &base, error))
            return base;
    }
    if (!apply_terms(pmu, terms->terms + used, terms->count - used, &alias, error))
        return LOOKUP_FAILED;
    if (*alias.open_term)
        return event_builder_refuse(builder, error, "it needs a value, as in %s/%s,%s=0/",
                                    pmu->name, terms->terms->key, alias.open_term);
    return event_builder_add_alias(builder, pmu, &alias, error);
}

static enum lookup add_on_all(struct event_builder *builder, const struct event_terms *terms,
                              struct error *error)
{
    const struct pmu *pmu;
    const struct pmu *left_out = NULL;
    enum lookup outcome = LOOKUP_MISSING;

    for (size_t i = 0; (pmu = pmu_at(builder->resolver->machine, i)); i++) {
        if (!answers_to(pmu, terms->pmu))
            continue;

        enum lookup found = machine_confirm_pmu(builder->resolver->machine, pmu, error);

        if (found == LOOKUP_FOUND)
            found = add_on_pmu(builder, pmu, terms, error);
        if (found == LOOKUP_FAILED)
            return found;
        if (found == LOOKUP_FOUND)
            outcome = found;
        else
            left_out = pmu;
    }
    if (outcome == LOOKUP_FOUND && left_out)
        event_builder_note_unable(builder, left_out, "sysfs does not list it");
    return outcome;
}

/* One configuration serves a fleet, so the events of a PMU that others have are no mistake. */
static enum lookup refuse_if_absent(struct event_builder *builder, const char *wanted,
                                    struct error *error)
{
    const struct pmu *pmu;

    for (size_t i = 0; (pmu = pmu_at(builder->resolver->machine, i)); i++) {
        if (!answers_to(pmu, wanted))
            continue;
        if (!pmu_trouble(pmu))
            return LOOKUP_MISSING;
        return event_builder_refuse(builder, error, "%s", pmu_trouble(pmu));
    }
    if (!is_known_pmu(wanted))
        return LOOKUP_MISSING;
    return event_builder_refuse(builder, error, "this machine has no PMU called %.100s", wanted);
}

static enum lookup refuse_if_known(struct event_builder *builder, const struct event_terms *terms,
                                   struct error *error)
{
    const struct known_event *event = known_event_find(terms->pmu, terms->terms->key);

    if (!event)
        return refuse_if_absent(builder, terms->pmu, error);
    if (event_builder_set_unit(builder, event->unit, event->scale, error) == LOOKUP_FAILED)
        return LOOKUP_FAILED;
    return event_builder_refuse(builder, error, "this machine has no %s/%s/: %s", event->pmu,
                                event->name, event->needs);
}

/* perf takes an event of its table in the place of that event's PMU, as in "UNC_X.Y/thresh=1/". */
static enum lookup add_event_with_terms(struct event_builder *builder, struct event_terms *terms,
                                        struct error *error)
{
    const char *pmu;
    enum lookup found = table_find_pmu(builder->resolver, terms->pmu, &pmu, error);

    if (found != LOOKUP_FOUND)
        return found;
    if (terms->count == EVENT_TERMS_MAX)
        return LOOKUP_MISSING;
    memmove(terms->terms + 1, terms->terms, terms->count++ * sizeof(*terms->terms));
    terms->terms[0] = (struct event_term){.key = terms->pmu, .value = 1};
    terms->pmu = pmu;
    found = add_on_all(builder, terms, error);
    if (found != LOOKUP_MISSING)
        return found;
    return event_builder_refuse(builder, error, "this machine has no PMU called %s", pmu);
}

enum lookup resolve_pmu_event(struct event_builder *builder, const char *name, struct error *error)
{
    struct resolver *resolver = builder->resolver;
    struct event_terms terms;

    if (!event_terms_parse(name, &terms, error))
        return LOOKUP_FAILED;

    enum lookup found = add_on_all(builder, &terms, error);

    if (found == LOOKUP_MISSING && !resolver->searched) {
        resolver->searched = true;
        if (!machine_find_new_pmus(resolver->machine, error))
            return LOOKUP_FAILED;
        found = add_on_all(builder, &terms, error);
    }
    if (found == LOOKUP_MISSING)
        found = refuse_if_known(builder, &terms, error);
    return found == LOOKUP_MISSING ? add_event_with_terms(builder, &terms, error) : found;
}

/* An entry of some PMU's `events` folder, without the PMU's name. */
static enum lookup resolve_bare_alias(struct event_builder *builder, const char *name,
                                      struct error *error)
{
    const struct machine *machine = builder->resolver->machine;
    struct event_terms terms = {.terms = {{.key = name}}, .count = 1};
    struct pmu_alias alias;

    /* Vendors' names have a dot and sysfs's have none, which spares a server's hundred PMUs a
     * search. */
    if (strchr(name, '.'))
        return LOOKUP_MISSING;
    for (size_t i = 0; i < machine_pmu_count(machine); i++) {
        const struct pmu *pmu = machine_pmu(machine, i);

        if (terms.pmu && answers_to(pmu, terms.pmu))
            continue;

        enum lookup found = pmu_find_alias(pmu, name, &alias, error);

        if (found == LOOKUP_FAILED)
            return found;
        if (found == LOOKUP_MISSING)
            continue;
        if (terms.pmu)
            return LOOKUP_FAIL(error, ERROR_UNKNOWN_EVENT,
                               "\"%s\" is ambiguous: write \"%s/%s/\" or \"%s/%s/\"", name,
                               terms.pmu, name, pmu->name, name);
        snprintf(terms.text, sizeof(terms.text), "%.*s", (int)pmu_family_length(pmu), pmu->name);
        terms.pmu = pmu->kind == PMU_CORE ? "cpu" : terms.text;
    }
    return terms.pmu ? add_on_all(builder, &terms, error) : LOOKUP_MISSING;
}

struct alias_walk {
    const struct name_walk *walk;
    const struct pmu *pmu;
};

static bool visit_alias(void *context, const char *alias, struct error *error)
{
    const struct name_walk *walk = ((struct alias_walk *)context)->walk;
    const struct pmu *pmu = ((struct alias_walk *)context)->pmu;
    char family[EVENT_NAME_MAX / 2];
    char name[EVENT_NAME_MAX + 1];
    char description[EVENT_NAME_MAX];
    struct catalog_item item = {.kind = CATALOG_EVENT, .name = name, .description = description};
    struct model_match match;

    (void)error;
    snprintf(family, sizeof(family), "%.*s", (int)pmu_family_length(pmu), pmu->name);
    if ((size_t)snprintf(name, sizeof(name), "%s/%s/", family, alias) >= sizeof(name))
        return true;
    snprintf(description, sizeof(description), "An event that sysfs lists for %s", family);
    if (pmu->kind == PMU_CORE && model_find_event(walk->resolver->model, alias, &match))
        item.description = match.event->description;
    else if (known_event_find(family, alias))
        item.description = known_event_find(family, alias)->description;
    return walk->visit(walk, item);
}

static bool is_first_box(const struct machine *machine, size_t index)
{
    const struct pmu *pmu = machine_pmu(machine, index);
    size_t length = pmu_family_length(pmu);

    for (size_t i = 0; i < index; i++)
        if (pmu_family_length(machine_pmu(machine, i)) == length &&
            strncmp(machine_pmu(machine, i)->name, pmu->name, length) == 0)
            return false;
    return true;
}

static bool walk_aliases(const struct name_walk *walk)
{
    const struct machine *machine = walk->resolver->machine;

    for (size_t i = 0; i < machine_pmu_count(machine); i++) {
        struct alias_walk context = {walk, machine_pmu(machine, i)};

        if (is_first_box(machine, i) &&
            !pmu_visit_aliases(context.pmu, visit_alias, &context, walk->error))
            return false;
    }
    return true;
}

const struct name_provider sysfs_provider = {resolve_bare_alias, walk_aliases};
