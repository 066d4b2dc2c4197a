/*
 * The kernel's rotation is only unbiased if exactly one group runs at a time, whatever else is on
 * the counters. Packing ensures that while the rota has them to itself. Beside cgroups and tasks,
 * groups are padded until no two fit together, and where even that fails the daemon gives turns.
 */
#include <errno.h>

#include "daemon/counter/rota.h"
#include "daemon/counter/station.h"

struct rota_draft {
    const struct rig *rig;
    /* The fixed counter that counts cycles in every group, or 0. */
    counter_mask reference;
    struct draft *groups;
    size_t count;
    /* Empty if the daemon gives turns. */
    struct draft spacer;
};

static bool is_reference(const struct rig *rig, const struct tally *tally)
{
    return encodings_count_the_same(&tally->encoding, &rig->pmu->reference);
}

static counter_mask choose_reference(const struct rig *rig, struct tally **tallies, size_t count)
{
    counter_mask share = rig->terms.share;
    counter_mask fixed = rig->pmu->reference.counters & ~rig->pmu->general & share;

    fixed &= ~(fixed - 1);
    for (size_t i = 0; i < count; i++)
        if (!is_reference(rig, tallies[i]) &&
            (encoding_any_counters(&tallies[i]->encoding) & share) == fixed)
            return 0;
    return fixed;
}

static void begin_group(const struct rota_draft *rota, struct draft *group)
{
    draft_init(group, rota->rig->terms.share);
    if (rota->reference)
        draft_include(group, &rota->rig->pmu->reference, rota->reference);
}

static void describe(const struct rota_draft *rota, struct tally **tallies, size_t index,
                     struct pack_item *item)
{
    const struct tally *tally = tallies[index];
    bool everywhere = rota->reference && is_reference(rota->rig, tally);

    *item = (struct pack_item){
        .allowed = everywhere ? 0 : encoding_any_counters(&tally->encoding),
        .bundle = tally->bundle,
        .tight = tally->tight,
    };
    while (!encodings_count_the_same(&tallies[item->event]->encoding, &tally->encoding))
        item->event++;
}

static bool draft_groups(struct rota_draft *rota, struct tally **tallies, struct pack_item *items,
                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        describe(rota, tallies, i, &items[i]);
    if (!pack_items(items, count, rota->rig->terms.share & ~rota->reference, &rota->count))
        return false;
    free(rota->groups);
    rota->groups = calloc(rota->count + 1, sizeof(*rota->groups));
    if (!rota->groups)
        return false;
    for (size_t i = 0; i < rota->count; i++)
        begin_group(rota, &rota->groups[i]);
    for (size_t i = 0; i < count; i++)
        if (items[i].group != PACK_NOWHERE)
            draft_include(&rota->groups[items[i].group], &tallies[i]->encoding, items[i].allowed);
    return true;
}

static bool excludes_all(const struct rota_draft *rota, const struct draft *group, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (drafts_fit_together(group, &rota->groups[i], rota->rig->terms.room))
            return false;
    return true;
}

/* Returns whether the kernel can rotate the groups. */
static bool make_exclusive(struct rota_draft *rota)
{
    const struct pmu *pmu = rota->rig->pmu;

    for (size_t i = 0; i < rota->count && rota->rig->terms.crowded; i++) {
        while (draft_pad(&rota->groups[i], pmu))
            continue;
        if (!excludes_all(rota, &rota->groups[i], i))
            return false;
    }
    begin_group(rota, &rota->spacer);
    while (!excludes_all(rota, &rota->spacer, rota->count))
        if (!draft_pad(&rota->spacer, pmu))
            return false;
    return true;
}

static bool draft_rota(struct rota_draft *rota, struct tally **tallies, struct pack_item *items,
                       size_t count)
{
    if (!rota->rig->scope) {
        rota->reference = choose_reference(rota->rig, tallies, count);
        if (!draft_groups(rota, tallies, items, count))
            return false;
        if (rota->count > 1 && make_exclusive(rota))
            return true;
    }
    rota->reference = 0;
    draft_init(&rota->spacer, 0);
    return draft_groups(rota, tallies, items, count);
}

static bool matches(const struct rota_draft *draft, const struct rota *rota)
{
    if (!rota || rota->count != draft->count || rota->has_reference != (draft->reference != 0))
        return false;
    for (size_t i = 0; i < rota->count; i++)
        if (!draft_matches(&draft->groups[i], rota->groups[i]))
            return false;
    return draft_matches(&draft->spacer, rota->spacer);
}

static int open_group(const struct rig *rig, const struct draft *draft, struct group **group)
{
    struct place place = rig_place(rig);
    unsigned options = group_options_for(rig->pmu) | (rig->scope ? GROUP_WITH_PIN : 0U);
    int status = group_new(&place, GROUP_ROTATING, options, group);

    return status ? status : draft_fill(draft, *group);
}

static int open_rota(struct rig *rig, const struct rota_draft *draft, struct rota *rota)
{
    struct random *random = &rig->station->counters->random;
    /* The kernel starts with the oldest group. Frequent repacking must not favour one. */
    size_t first = (size_t)random_below(random, draft->count);
    int status = 0;

    *rota = (struct rota){
        .rig = rig,
        .groups = calloc(draft->count, sizeof(*rota->groups)),
        .has_reference = draft->reference,
        .schedule = {.random = {random_next(random)},
                     .groups = draft->count,
                     .tick_ns = rig->pmu->tick_ns},
    };
    if (!rota->groups)
        return -ENOMEM;
    rota->count = draft->count;
    if (draft->spacer.seating.count)
        status = open_group(rig, &draft->spacer, &rota->spacer);
    for (size_t i = 0; i < rota->count && !status; i++) {
        size_t index = (first + i) % rota->count;

        status = open_group(rig, &draft->groups[index], &rota->groups[index]);
    }
    rota->current = first;
    return status;
}

static int realise(struct rig *rig, const struct rota_draft *draft, struct rota **out)
{
    if (!rig->ahead_of_turn && matches(draft, rig->rota)) {
        *out = rig->rota;
        return 0;
    }

    struct rota *rota = malloc(sizeof(*rota));
    int status = rota ? open_rota(rig, draft, rota) : -ENOMEM;

    if (status)
        rota_free(rota);
    else
        *out = rota;
    return status;
}

int rota_plan(struct rig *rig, struct tally **tallies, size_t count, struct rota **out)
{
    CLEANUP(free_pointer) struct pack_item *items = calloc(count + 1, sizeof(*items));
    struct rota_draft draft = {.rig = rig};
    int status =
        items && draft_rota(&draft, tallies, items, count) ? realise(rig, &draft, out) : -ENOMEM;

    for (size_t i = 0; i < count && !status; i++)
        tallies[i]->turn = draft.reference && is_reference(rig, tallies[i]) ? 0 : items[i].group;
    free(draft.groups);
    return status;
}

void rota_free(struct rota *rota)
{
    if (!rota)
        return;
    for (size_t i = 0; i < rota->count; i++)
        group_free(rota->groups[i]);
    group_free(rota->spacer);
    free(rota->groups);
    free(rota);
}
