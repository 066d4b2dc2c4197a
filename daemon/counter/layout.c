/*
 * Lays out a core PMU context. Pinned events have a group that the kernel never rotates. The rest
 * share one steady group while they fit, and members join and leave both without disturbing the
 * others. When the rest do not fit, a rotation takes the steady group's place.
 *
 * A cgroup's groups are all pinned in the kernel's eyes. Otherwise they would take turns from the
 * whole CPU's groups exactly while the cgroup is busy, and bias those.
 */
#include <errno.h>

#include "daemon/counter/cpu_context.h"
#include "daemon/counter/rotation.h"

struct layout {
    struct draft pinned;
    struct draft steady;
    /* The PMU context's own if that still serves, a new one, or NULL. */
    struct rotation *rotation;
    bool needs_clock;
};

static bool has_pinned_twin(const struct pmu_context *pmu_ctx, const struct vcounter *vcounter)
{
    const struct vcounter *other;

    TAILQ_FOREACH (other, &pmu_ctx->vcounters, link)
        if (other->pinned && encodings_count_the_same(&other->encoding, &vcounter->encoding))
            return true;
    return false;
}

static bool belongs_in_pinned(const struct pmu_context *pmu_ctx, const struct vcounter *vcounter,
                              bool sticky)
{
    if (vcounter->pinned)
        return true;
    /* Handing a live event over to the pinned group would leave a gap, so it may be there twice. */
    if (sticky && group_find(pmu_ctx->steady, &vcounter->encoding.identity) != GROUP_NO_SLOT)
        return vcounter->group && vcounter->group == pmu_ctx->pinned;
    if (sticky && group_find(pmu_ctx->pinned, &vcounter->encoding.identity) != GROUP_NO_SLOT)
        return true;
    return has_pinned_twin(pmu_ctx, vcounter);
}

static counter_mask allowed_counters(const struct pmu_context *pmu_ctx,
                                     const struct vcounter *vcounter, bool pinned, bool sticky)
{
    const struct group *group = pinned ? pmu_ctx->pinned : pmu_ctx->steady;
    size_t slot =
        pinned || sticky ? group_find(group, &vcounter->encoding.identity) : GROUP_NO_SLOT;

    return slot == GROUP_NO_SLOT ? encoding_any_counters(&vcounter->encoding)
                                 : group->members[slot].encoding.counters;
}

static bool is_first_of_its_event(const struct pmu_context *pmu_ctx,
                                  const struct vcounter *vcounter, bool pinned, bool sticky)
{
    for (const struct vcounter *other = TAILQ_FIRST(&pmu_ctx->vcounters); other != vcounter;
         other = TAILQ_NEXT(other, link))
        if (encodings_count_the_same(&other->encoding, &vcounter->encoding) &&
            belongs_in_pinned(pmu_ctx, other, sticky) == pinned)
            return false;
    return true;
}

/* Where no dummy can lead, a leader that nobody wants stays for the sake of its members. */
static const struct encoding *idle_leader(const struct pmu_context *pmu_ctx,
                                          const struct group *group)
{
    const struct vcounter *vcounter;
    bool leads_others = false;

    if (!group || !group_is_led_by(group, 0))
        return NULL;
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        if (encodings_count_the_same(&vcounter->encoding, &group->members[0].encoding))
            return NULL;
        leads_others |= vcounter->group == group;
    }
    return leads_others ? &group->members[0].encoding : NULL;
}

void layout_demand(const struct pmu_context *pmu_ctx, bool sticky, struct demand *pinned,
                   struct demand *rest)
{
    const struct vcounter *vcounter;

    pinned->class_count = rest->class_count = 0;
    if (idle_leader(pmu_ctx, pmu_ctx->pinned))
        demand_add(pinned, idle_leader(pmu_ctx, pmu_ctx->pinned)->counters, 1);
    if (sticky && idle_leader(pmu_ctx, pmu_ctx->steady))
        demand_add(rest, idle_leader(pmu_ctx, pmu_ctx->steady)->counters, 1);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        bool is_pinned = belongs_in_pinned(pmu_ctx, vcounter, sticky);

        if (is_first_of_its_event(pmu_ctx, vcounter, is_pinned, sticky))
            demand_add(is_pinned ? pinned : rest,
                       allowed_counters(pmu_ctx, vcounter, is_pinned, sticky), 1);
    }
}

/* Returns whether every event that the share can serve at all found a seat. */
static bool draft_kind(const struct pmu_context *pmu_ctx, struct draft *draft, bool pinned,
                       bool sticky)
{
    counter_mask share = pinned ? pmu_ctx->terms.pinned_share : pmu_ctx->terms.share;
    const struct vcounter *vcounter;
    bool seated = true;

    draft_init(draft, share);
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (belongs_in_pinned(pmu_ctx, vcounter, sticky) == pinned &&
            !draft_include(draft, &vcounter->encoding,
                           allowed_counters(pmu_ctx, vcounter, pinned, sticky)))
            seated &= !sticky && !(encoding_any_counters(&vcounter->encoding) & share);

    const struct encoding *leader =
        idle_leader(pmu_ctx, pinned ? pmu_ctx->pinned : pmu_ctx->steady);

    if (leader)
        draft_include_idle_leader(draft, leader);
    return seated;
}

static int plan_rotation(struct pmu_context *pmu_ctx, struct layout *layout)
{
    struct vcounter *vcounter;
    size_t count = 0;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        count++;

    CLEANUP(free_pointer) struct vcounter **rotating = calloc(count + 1, sizeof(*rotating));

    if (!rotating)
        return -ENOMEM;
    count = 0;
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (!belongs_in_pinned(pmu_ctx, vcounter, false))
            rotating[count++] = vcounter;
    draft_init(&layout->steady, 0);
    return rotation_plan(pmu_ctx, rotating, count, &layout->rotation);
}

static int plan(struct pmu_context *pmu_ctx, struct layout *layout)
{
    const struct vcounter *vcounter;

    layout->rotation = NULL;
    layout->needs_clock = false;
    if (draft_kind(pmu_ctx, &layout->pinned, true, true) &&
        draft_kind(pmu_ctx, &layout->steady, false, true))
        return 0;
    draft_kind(pmu_ctx, &layout->pinned, true, false);

    int status =
        draft_kind(pmu_ctx, &layout->steady, false, false) ? 0 : plan_rotation(pmu_ctx, layout);

    /* A cgroup's missing time is the time that it ran. */
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        layout->needs_clock |=
            pmu_ctx->cgroup_ref && !(encoding_any_counters(&vcounter->encoding) &
                                     (pmu_ctx->terms.share | pmu_ctx->terms.pinned_share));
    layout->needs_clock |= layout->rotation && rotation_needs_clock(layout->rotation);
    return status;
}

static bool would_stray(const struct pmu_context *pmu_ctx, const struct group *group,
                        const struct draft *draft)
{
    return group &&
           (pmu_ctx->ahead_of_turn || (pmu_ctx->terms.orderly && !draft_is_orderly(draft, group)));
}

static void prune(struct pmu_context *pmu_ctx, struct group *group, const struct draft *draft)
{
    struct vcounter *vcounter;

    if (would_stray(pmu_ctx, group, draft) || (group && !draft_prune(draft, group))) {
        pmu_context_drop_group(pmu_ctx, group);
        return;
    }
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        if (vcounter->group == group &&
            group_find(group, &vcounter->encoding.identity) == GROUP_NO_SLOT)
            vcounter->group = NULL;
}

/* The kernel seats pinned groups oldest first, and the shares assume that cgroups come later. */
static void requeue_cgroups(const struct pmu_context *pmu_ctx)
{
    struct pmu_context *other;

    TAILQ_FOREACH (other, &pmu_ctx->cpu_ctx->pmu_contexts, link) {
        if (other->cgroup_ref && other->pmu == pmu_ctx->pmu && !TAILQ_EMPTY(&other->groups)) {
            other->ahead_of_turn = true;
            cpu_context_mark(other, false);
        }
    }
}

static int open_group(struct pmu_context *pmu_ctx, struct group **group, enum group_role role,
                      const struct draft *draft)
{
    struct place place = pmu_context_place(pmu_ctx);
    unsigned pin = role == GROUP_PINNED || pmu_ctx->cgroup_ref ? GROUP_WITH_PIN : 0;
    int status = group_new(&place, role, group_options_for(pmu_ctx->pmu) | pin, group);

    if (status)
        return status;
    TAILQ_INSERT_TAIL(&pmu_ctx->groups, *group, link);
    status = draft_fill(draft, *group);
    if (pin && !pmu_ctx->cgroup_ref && pmu_ctx->pmu->seats_in_order)
        requeue_cgroups(pmu_ctx);

    int switched = (*group)->count ? group_switch(*group, true) : status;

    if (switched)
        pmu_context_drop_group(pmu_ctx, *group);
    return status ? status : switched;
}

static int fill(struct pmu_context *pmu_ctx, struct group **group, enum group_role role,
                const struct draft *draft)
{
    int status = *group ? draft_fill(draft, *group) : 0;

    /* The leader may be on the counter that a new member needs, and it cannot move by itself. */
    if (status == -EINVAL && group_is_led_by(*group, 0))
        pmu_context_drop_group(pmu_ctx, *group);
    return *group || !draft->assignment.count ? status : open_group(pmu_ctx, group, role, draft);
}

static struct group *source_for(const struct pmu_context *pmu_ctx, const struct vcounter *vcounter)
{
    const struct event_code *identity = &vcounter->encoding.identity;

    if (vcounter->group && vcounter->group->role != GROUP_ROTATING)
        return vcounter->group;
    if (group_find(pmu_ctx->pinned, identity) != GROUP_NO_SLOT)
        return pmu_ctx->pinned;
    if (vcounter->pinned)
        return NULL;
    /* An event that waits for a seat in the pinned group has been given no turn. */
    if (pmu_ctx->rotation)
        return has_pinned_twin(pmu_ctx, vcounter) ? NULL
                                                  : rotation_source(pmu_ctx->rotation, vcounter);
    return group_find(pmu_ctx->steady, identity) == GROUP_NO_SLOT ? NULL : pmu_ctx->steady;
}

static void attach_all(struct pmu_context *pmu_ctx)
{
    struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link) {
        vcounter->group = source_for(pmu_ctx, vcounter);
        vcounter->slot = group_find(vcounter->group, &vcounter->encoding.identity);
    }
}

static void note_failure(struct pmu_context *pmu_ctx, int status)
{
    pmu_ctx->failure = status ? -status : pmu_ctx->failure;
}

/* Comes between two reads, so that events which change their source miss only a moment. */
static void change_over(struct pmu_context *pmu_ctx, const struct layout *layout)
{
    struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        vcounter->change = vcounter->group ? VCOUNTER_MOVED : VCOUNTER_PLACED;

    struct rotation *retired =
        layout->rotation == pmu_ctx->rotation ? NULL : rotation_stop(pmu_ctx);

    prune(pmu_ctx, pmu_ctx->steady, &layout->steady);
    prune(pmu_ctx, pmu_ctx->pinned, &layout->pinned);
    note_failure(pmu_ctx, fill(pmu_ctx, &pmu_ctx->pinned, GROUP_PINNED, &layout->pinned));
    note_failure(pmu_ctx, fill(pmu_ctx, &pmu_ctx->steady, GROUP_STEADY, &layout->steady));
    if (layout->rotation && !pmu_ctx->rotation)
        note_failure(pmu_ctx, rotation_start(layout->rotation));
    TAILQ_FOREACH (vcounter, &pmu_ctx->vcounters, link)
        vcounter->change = vcounter->group ? VCOUNTER_STAYED : vcounter->change;
    attach_all(pmu_ctx);
    pmu_context_read(pmu_ctx);
    rotation_free(retired);
    pmu_ctx->ahead_of_turn = false;
}

static int provide_clock(struct pmu_context *pmu_ctx)
{
    struct place place = pmu_context_place(pmu_ctx);
    int status = group_new_clock(&place, &pmu_ctx->clock);

    if (!status)
        TAILQ_INSERT_HEAD(&pmu_ctx->groups, pmu_ctx->clock, link);
    return status;
}

static bool is_in_place(const struct pmu_context *pmu_ctx, const struct layout *layout)
{
    return layout->rotation == pmu_ctx->rotation &&
           draft_matches(&layout->pinned, pmu_ctx->pinned) &&
           draft_matches(&layout->steady, pmu_ctx->steady) &&
           !would_stray(pmu_ctx, pmu_ctx->pinned, &layout->pinned) &&
           !would_stray(pmu_ctx, pmu_ctx->steady, &layout->steady);
}

/* Returns false if the plan has to be given up. */
static bool carry_out(struct pmu_context *pmu_ctx, const struct layout *layout)
{
    if (layout->needs_clock && !pmu_ctx->clock)
        note_failure(pmu_ctx, provide_clock(pmu_ctx));
    if (layout->needs_clock && !pmu_ctx->clock && layout->rotation)
        return false;
    if (is_in_place(pmu_ctx, layout)) {
        attach_all(pmu_ctx);
    } else {
        pmu_context_read(pmu_ctx);
        /* It found the groups dead. */
        if (pmu_ctx->marked)
            return false;
        change_over(pmu_ctx, layout);
    }
    if (!layout->needs_clock)
        pmu_context_drop_group(pmu_ctx, pmu_ctx->clock);
    return true;
}

void layout_apply(struct pmu_context *pmu_ctx)
{
    struct layout layout;

    note_failure(pmu_ctx, plan(pmu_ctx, &layout));

    struct rotation *fresh = layout.rotation == pmu_ctx->rotation ? NULL : layout.rotation;

    if (!pmu_ctx->failure && !carry_out(pmu_ctx, &layout))
        rotation_free(fresh);
}
