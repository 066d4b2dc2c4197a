/*
 * The kernel's rotation is only unbiased if exactly one group runs at a time, whatever else is on
 * the counters. Packing ensures that while the rotation has them to itself. Beside cgroups and
 * processes, groups are padded until no two fit together, and where even that fails the daemon
 * gives turns.
 */
#include <errno.h>

#include "daemon/counter/cpu_context.h"
#include "daemon/counter/rotation.h"

struct rotation_draft {
    const struct pmu_context *pmu_ctx;
    /* The fixed counter that counts cycles in every group, or 0. */
    counter_mask reference;
    struct draft *groups;
    size_t count;
    /* Empty if the daemon gives turns. */
    struct draft delay_group;
};

static bool is_reference(const struct pmu_context *pmu_ctx, const struct vcounter *vcounter)
{
    return encodings_count_the_same(&vcounter->encoding, &pmu_ctx->pmu->reference);
}

static counter_mask choose_reference(const struct pmu_context *pmu_ctx, struct vcounter **vcounters,
                                     size_t count)
{
    counter_mask share = pmu_ctx->terms.share;
    counter_mask fixed = pmu_ctx->pmu->reference.counters & ~pmu_ctx->pmu->general & share;

    fixed &= ~(fixed - 1);
    for (size_t i = 0; i < count; i++)
        if (!is_reference(pmu_ctx, vcounters[i]) &&
            (encoding_any_counters(&vcounters[i]->encoding) & share) == fixed)
            return 0;
    return fixed;
}

static void begin_group(const struct rotation_draft *rotation, struct draft *group)
{
    draft_init(group, rotation->pmu_ctx->terms.share);
    if (rotation->reference)
        draft_include(group, &rotation->pmu_ctx->pmu->reference, rotation->reference);
}

static void describe(const struct rotation_draft *rotation, struct vcounter **vcounters,
                     size_t index, struct pack_item *item)
{
    const struct vcounter *vcounter = vcounters[index];
    bool everywhere = rotation->reference && is_reference(rotation->pmu_ctx, vcounter);

    *item = (struct pack_item){
        .allowed = everywhere ? 0 : encoding_any_counters(&vcounter->encoding),
        .bundle = vcounter->bundle,
        .tight = vcounter->tight,
    };
    while (!encodings_count_the_same(&vcounters[item->event]->encoding, &vcounter->encoding))
        item->event++;
}

static bool draft_groups(struct rotation_draft *rotation, struct vcounter **vcounters,
                         struct pack_item *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        describe(rotation, vcounters, i, &items[i]);
    if (!pack_items(items, count, rotation->pmu_ctx->terms.share & ~rotation->reference,
                    &rotation->count))
        return false;
    free(rotation->groups);
    rotation->groups = calloc(rotation->count + 1, sizeof(*rotation->groups));
    if (!rotation->groups)
        return false;
    for (size_t i = 0; i < rotation->count; i++)
        begin_group(rotation, &rotation->groups[i]);
    for (size_t i = 0; i < count; i++)
        if (items[i].group != PACK_NOWHERE)
            draft_include(&rotation->groups[items[i].group], &vcounters[i]->encoding,
                          items[i].allowed);
    return true;
}

static bool excludes_all(const struct rotation_draft *rotation, const struct draft *group,
                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (drafts_fit_together(group, &rotation->groups[i], rotation->pmu_ctx->terms.room))
            return false;
    return true;
}

/* Returns whether the kernel can rotate the groups. */
static bool make_exclusive(struct rotation_draft *rotation)
{
    const struct pmu *pmu = rotation->pmu_ctx->pmu;

    for (size_t i = 0; i < rotation->count && rotation->pmu_ctx->terms.crowded; i++) {
        while (draft_pad(&rotation->groups[i], pmu))
            continue;
        if (!excludes_all(rotation, &rotation->groups[i], i))
            return false;
    }
    begin_group(rotation, &rotation->delay_group);
    while (!excludes_all(rotation, &rotation->delay_group, rotation->count))
        if (!draft_pad(&rotation->delay_group, pmu))
            return false;
    return true;
}

static bool draft_rotation(struct rotation_draft *rotation, struct vcounter **vcounters,
                           struct pack_item *items, size_t count)
{
    if (!rotation->pmu_ctx->cgroup_ref) {
        rotation->reference = choose_reference(rotation->pmu_ctx, vcounters, count);
        if (!draft_groups(rotation, vcounters, items, count))
            return false;
        if (rotation->count > 1 && make_exclusive(rotation))
            return true;
    }
    rotation->reference = 0;
    draft_init(&rotation->delay_group, 0);
    return draft_groups(rotation, vcounters, items, count);
}

static bool matches(const struct rotation_draft *draft, const struct rotation *rotation)
{
    if (!rotation || rotation->count != draft->count ||
        rotation->has_reference != (draft->reference != 0))
        return false;
    for (size_t i = 0; i < rotation->count; i++)
        if (!draft_matches(&draft->groups[i], rotation->groups[i]))
            return false;
    return draft_matches(&draft->delay_group, rotation->delay_group);
}

static int open_group(const struct pmu_context *pmu_ctx, const struct draft *draft,
                      struct group **group)
{
    struct place place = pmu_context_place(pmu_ctx);
    unsigned options =
        group_options_for(pmu_ctx->pmu) | (pmu_ctx->cgroup_ref ? GROUP_WITH_PIN : 0U);
    int status = group_new(&place, GROUP_ROTATING, options, group);

    return status ? status : draft_fill(draft, *group);
}

static int open_rotation(struct pmu_context *pmu_ctx, const struct rotation_draft *draft,
                         struct rotation *rotation)
{
    struct random *random = &pmu_ctx->cpu_ctx->scheduler->env.random;
    /* The kernel starts with the oldest group. Frequent repacking must not favour one. */
    size_t first = (size_t)random_below(random, draft->count);
    int status = 0;

    *rotation = (struct rotation){
        .pmu_ctx = pmu_ctx,
        .groups = calloc(draft->count, sizeof(*rotation->groups)),
        .has_reference = draft->reference,
        .schedule = {.random = {random_next(random)},
                     .groups = draft->count,
                     .tick_ns = pmu_ctx->pmu->tick_ns},
    };
    if (!rotation->groups)
        return -ENOMEM;
    rotation->count = draft->count;
    if (draft->delay_group.assignment.count)
        status = open_group(pmu_ctx, &draft->delay_group, &rotation->delay_group);
    for (size_t i = 0; i < rotation->count && !status; i++) {
        size_t index = (first + i) % rotation->count;

        status = open_group(pmu_ctx, &draft->groups[index], &rotation->groups[index]);
    }
    rotation->current = first;
    return status;
}

static int realise(struct pmu_context *pmu_ctx, const struct rotation_draft *draft,
                   struct rotation **out)
{
    if (!pmu_ctx->ahead_of_turn && matches(draft, pmu_ctx->rotation)) {
        *out = pmu_ctx->rotation;
        return 0;
    }

    struct rotation *rotation = malloc(sizeof(*rotation));
    int status = rotation ? open_rotation(pmu_ctx, draft, rotation) : -ENOMEM;

    if (status)
        rotation_free(rotation);
    else
        *out = rotation;
    return status;
}

int rotation_plan(struct pmu_context *pmu_ctx, struct vcounter **vcounters, size_t count,
                  struct rotation **out)
{
    CLEANUP(free_pointer) struct pack_item *items = calloc(count + 1, sizeof(*items));
    struct rotation_draft draft = {.pmu_ctx = pmu_ctx};
    int status = items && draft_rotation(&draft, vcounters, items, count)
                     ? realise(pmu_ctx, &draft, out)
                     : -ENOMEM;

    for (size_t i = 0; i < count && !status; i++)
        vcounters[i]->turn =
            draft.reference && is_reference(pmu_ctx, vcounters[i]) ? 0 : items[i].group;
    free(draft.groups);
    return status;
}

void rotation_free(struct rotation *rotation)
{
    if (!rotation)
        return;
    for (size_t i = 0; i < rotation->count; i++)
        group_free(rotation->groups[i]);
    group_free(rotation->delay_group);
    free(rotation->groups);
    free(rotation);
}
