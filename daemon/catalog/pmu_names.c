/* Names that lead into a PMU's folder in sysfs: "msr/tsc/", "cpu/event=0x3c,umask=1/", "tsc". */
#include <ctype.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "daemon/catalog/resolver.h"
#include "events/perf_names.h"

#define UNCORE_PREFIX "uncore_"

size_t pmu_family_length(const struct pmu *pmu)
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
    return strcasecmp(pmu->name, wanted) == 0 || spells(pmu->name, family, wanted) ||
           (pmu->kind == PMU_CORE && strcasecmp(wanted, "cpu") == 0) ||
           (family > prefix && strncmp(pmu->name, UNCORE_PREFIX, prefix) == 0 &&
            spells(pmu->name + prefix, family - prefix, wanted));
}

/* The machine's PMUs in turn, and after them the core PMU that it lacks, if it lacks one. */
static const struct pmu *pmu_at(const struct machine *machine, size_t index)
{
    const struct pmu *core = machine_core_type(machine, 0);

    if (index < machine_pmu_count(machine))
        return machine_pmu(machine, index);
    for (size_t i = 0; i < machine_pmu_count(machine); i++)
        if (machine_pmu(machine, i) == core)
            return NULL;
    return index == machine_pmu_count(machine) ? core : NULL;
}

/* A word that stands for a whole event: one from sysfs, or on a core any name but libpfm4's. */
static enum lookup find_base(const struct draft *draft, const struct pmu *pmu, const char *word,
                             struct pmu_alias *out, struct error *error)
{
    enum lookup found = pmu_find_alias(pmu, word, out, error);
    struct perf_event event;
    struct model_match match;

    if (found != LOOKUP_MISSING)
        return found;
    *out = (struct pmu_alias){.code.type = pmu_type(pmu), .scale = 1};
    if (event_name_raw_code(word, &out->code.config))
        return LOOKUP_FOUND;
    if (pmu->kind != PMU_CORE)
        return LOOKUP_MISSING;
    if (perf_event_find(word, &event) && event.type != PERF_TYPE_SOFTWARE) {
        out->code = (struct event_code){.type = event.type, .config = event.config};
        return LOOKUP_FOUND;
    }
    if (!model_find_event(draft->resolver->model, word, &match) || match.other ||
        match.event->source)
        return LOOKUP_MISSING;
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
    if (count && alias->code.type != pmu_type(pmu))
        return FAIL(
            error, ERROR_INVALID,
            "a generic event takes no terms; give its code instead, as in %s/event=0x3c,%s=1/",
            pmu->name, terms->key);
    for (size_t i = 0; i < count; i++) {
        enum lookup found = pmu_apply_term(pmu, &terms[i], &alias->code, error);

        if (found != LOOKUP_FOUND)
            return found == LOOKUP_MISSING && fail_unknown_term(pmu, terms[i].key, error);
        if (terms[i].open)
            return FAIL(error, ERROR_INVALID, "the term \"%s\" needs a number", terms[i].key);
        if (strcasecmp(terms[i].key, alias->open_term) == 0)
            *alias->open_term = '\0';
    }
    return true;
}

static enum lookup add_on_pmu(struct draft *draft, const struct pmu *pmu,
                              const struct event_terms *terms, struct error *error)
{
    struct pmu_alias alias = {.code.type = pmu_type(pmu), .scale = 1};
    enum lookup base = terms->terms->has_value
                           ? LOOKUP_MISSING
                           : find_base(draft, pmu, terms->terms->key, &alias, error);
    size_t used = base == LOOKUP_FOUND;

    if (base == LOOKUP_FAILED || (!used && terms->count == 1 && !terms->terms->has_value))
        return base;
    if (!apply_terms(pmu, terms->terms + used, terms->count - used, &alias, error))
        return LOOKUP_FAILED;
    if (*alias.open_term)
        return found_if(draft_refuse(draft, error, "it needs a value, as in %s/%s,%s=0/", pmu->name,
                                     terms->terms->key, alias.open_term));
    if (alias.refusal)
        draft_note_unable(draft, pmu, alias.refusal);
    return found_if(draft_set_unit(draft, alias.unit, alias.scale, error) &&
                    draft_add_part(draft, pmu, alias.code, error));
}

static enum lookup add_on_all(struct draft *draft, const struct event_terms *terms,
                              struct error *error)
{
    const struct pmu *pmu;
    const struct pmu *left_out = NULL;
    enum lookup outcome = LOOKUP_MISSING;

    for (size_t i = 0; (pmu = pmu_at(draft->resolver->machine, i)); i++) {
        if (!answers_to(pmu, terms->pmu))
            continue;

        enum lookup found = pmu_confirm(pmu, error);

        if (found == LOOKUP_FOUND)
            found = add_on_pmu(draft, pmu, terms, error);
        if (found == LOOKUP_FAILED)
            return found;
        if (found == LOOKUP_FOUND)
            outcome = found;
        else
            left_out = pmu;
    }
    if (outcome == LOOKUP_FOUND && left_out)
        draft_note_unable(draft, left_out, "sysfs does not list it");
    return outcome;
}

/* One configuration serves a fleet, so the events of a PMU that others have are no mistake. */
static enum lookup refuse_if_absent(struct draft *draft, const char *wanted, struct error *error)
{
    const struct pmu *pmu;

    for (size_t i = 0; (pmu = pmu_at(draft->resolver->machine, i)); i++)
        if (answers_to(pmu, wanted))
            return pmu_trouble(pmu) ? found_if(draft_refuse(draft, error, "%s", pmu_trouble(pmu)))
                                    : LOOKUP_MISSING;
    if (!is_known_pmu(wanted))
        return LOOKUP_MISSING;
    return found_if(draft_refuse(draft, error, "this machine has no PMU called %.100s", wanted));
}

static enum lookup refuse_if_known(struct draft *draft, const struct event_terms *terms,
                                   struct error *error)
{
    const struct known_event *event = known_event_find(terms->pmu, terms->terms->key);

    if (!event)
        return refuse_if_absent(draft, terms->pmu, error);
    return found_if(draft_set_unit(draft, event->unit, event->scale, error) &&
                    draft_refuse(draft, error, "this machine has no %s/%s/: %s", event->pmu,
                                 event->name, event->needs));
}

enum lookup resolve_pmu_event(struct draft *draft, const char *name, struct error *error)
{
    struct resolver *resolver = draft->resolver;
    struct event_terms terms;

    if (!event_terms_parse(name, &terms, error))
        return LOOKUP_FAILED;

    enum lookup found = add_on_all(draft, &terms, error);

    if (found == LOOKUP_MISSING && !resolver->searched) {
        resolver->searched = true;
        if (!machine_find_new_pmus(resolver->machine, error))
            return LOOKUP_FAILED;
        found = add_on_all(draft, &terms, error);
    }
    return found == LOOKUP_MISSING ? refuse_if_known(draft, &terms, error) : found;
}

static void name_family(const struct pmu *pmu, char *out, size_t size)
{
    if (pmu->kind == PMU_CORE)
        snprintf(out, size, "cpu");
    else
        snprintf(out, size, "%.*s", (int)pmu_family_length(pmu), pmu->name);
}

enum lookup resolve_bare_alias(struct draft *draft, const char *name, struct error *error)
{
    const struct machine *machine = draft->resolver->machine;
    struct event_terms terms = {.terms = {{.key = name}}, .count = 1};
    struct pmu_alias alias;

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
            return found_if(FAIL(error, ERROR_UNKNOWN_EVENT,
                                 "\"%s\" is ambiguous: write \"%s/%s/\" or \"%s/%s/\"", name,
                                 terms.pmu, name, pmu->name, name));
        name_family(pmu, terms.text, sizeof(terms.text));
        terms.pmu = terms.text;
    }
    return terms.pmu ? add_on_all(draft, &terms, error) : LOOKUP_MISSING;
}
