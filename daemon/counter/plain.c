/*
 * Lays out the events that need no planning. A software event added to a running group can read 0,
 * so each batch of new ones gets a group of its own. Other PMUs' events stand alone, which lets the
 * kernel rotate them if it must.
 */
#include "daemon/counter/pmu_context.h"

static bool is_used(const struct pmu_context *pmu_ctx, const struct member *member)
{
    const struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (event_codes_equal(&vcounter->encoding.identity, &member->encoding.identity))
            return true;
    return false;
}

static void prune(struct pmu_context *pmu_ctx)
{
    for (struct group *group = TAILQ_FIRST(&pmu_ctx->groups), *next; group; group = next) {
        size_t used = 0;

        next = TAILQ_NEXT(group, link);
        for (size_t slot = 0; slot < group->count; slot++)
            used += is_used(pmu_ctx, &group->members[slot]);
        for (size_t slot = group->count; used && slot--;)
            if (!is_used(pmu_ctx, &group->members[slot]))
                group_remove(group, slot);
        if (!used)
            pmu_context_drop_group(pmu_ctx, group);
    }
}

/* Returns whether the virtual counter has a source. */
static bool attach(struct pmu_context *pmu_ctx, struct vcounter *vcounter)
{
    struct group *group;

    TAILQ_FOREACH (group, &pmu_ctx->groups, link) {
        vcounter->slot = group_find(group, &vcounter->encoding.identity);
        if (vcounter->slot != GROUP_NO_SLOT)
            break;
    }
    if (group && !vcounter->group)
        vcounter->change = VCOUNTER_PLACED;
    vcounter->group = group;
    return group;
}

static int add_unplaced(const struct pmu_context *pmu_ctx, const struct vcounter *vcounter,
                        struct group *group)
{
    size_t most = pmu_ctx->pmu->kind == PMU_SOFTWARE ? GROUP_MEMBERS_MAX : 1;
    int status = 0;

    for (; vcounter && !status && group->count < most; vcounter = TAILQ_NEXT(vcounter, link))
        if (!vcounter->group && group_find(group, &vcounter->encoding.identity) == GROUP_NO_SLOT)
            status = group_add(group, &vcounter->encoding, false);
    return status;
}

static int open_group(struct pmu_context *pmu_ctx, const struct vcounter *first)
{
    struct place place = pmu_context_place(pmu_ctx);
    struct group *group = NULL;
    int status = group_new(&place, GROUP_PLAIN, group_options_for(pmu_ctx->pmu), &group);

    if (!status)
        status = add_unplaced(pmu_ctx, first, group);
    if (!status)
        status = group_switch(group, true);
    if (status)
        group_free(group);
    else
        TAILQ_INSERT_TAIL(&pmu_ctx->groups, group, link);
    return status;
}

void plain_apply(struct pmu_context *pmu_ctx)
{
    struct vcounter *vcounter;
    bool placed = false;

    prune(pmu_ctx);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        attach(pmu_ctx, vcounter);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        if (!vcounter->group && !attach(pmu_ctx, vcounter) && !pmu_ctx->failure) {
            pmu_ctx->failure = -open_group(pmu_ctx, vcounter);
            attach(pmu_ctx, vcounter);
        }
        placed |= vcounter->change == VCOUNTER_PLACED;
    }
    if (placed)
        pmu_context_read(pmu_ctx);
}
