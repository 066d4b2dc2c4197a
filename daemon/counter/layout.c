/*
 * Lays out a core rig. Pinned events have a group that the kernel never rotates. The rest share one
 * steady group while they fit, and members join and leave both without disturbing the others. When
 * the rest do not fit, a rota takes the steady group's place.
 *
 * A cgroup's groups are all pinned in the kernel's eyes. Otherwise they would take turns from the
 * whole CPU's groups exactly while the cgroup is busy, and bias those.
 */
#include <errno.h>

#include "daemon/counter/rota.h"
#include "daemon/counter/station.h"

struct layout {
    struct draft pinned;
    struct draft steady;
    /* The rig's own if that still serves, a new one, or NULL. */
    struct rota *rota;
    bool needs_clock;
};

static bool has_pinned_twin(const struct rig *rig, const struct tally *tally)
{
    const struct tally *other;

    TAILQ_FOREACH (other, &rig->tallies, link)
        if (other->pinned && encodings_count_the_same(&other->encoding, &tally->encoding))
            return true;
    return false;
}

static bool belongs_in_pinned(const struct rig *rig, const struct tally *tally, bool sticky)
{
    if (tally->pinned)
        return true;
    /* Handing a live event over to the pinned group would leave a gap, so it may be there twice. */
    if (sticky && group_find(rig->steady, &tally->encoding.identity) != GROUP_NO_SLOT)
        return tally->group && tally->group == rig->pinned;
    if (sticky && group_find(rig->pinned, &tally->encoding.identity) != GROUP_NO_SLOT)
        return true;
    return has_pinned_twin(rig, tally);
}

static counter_mask allowed_counters(const struct rig *rig, const struct tally *tally, bool pinned,
                                     bool sticky)
{
    const struct group *group = pinned ? rig->pinned : rig->steady;
    size_t slot = pinned || sticky ? group_find(group, &tally->encoding.identity) : GROUP_NO_SLOT;

    return slot == GROUP_NO_SLOT ? encoding_any_counters(&tally->encoding)
                                 : group->members[slot].encoding.counters;
}

static bool is_first_of_its_event(const struct rig *rig, const struct tally *tally, bool pinned,
                                  bool sticky)
{
    for (const struct tally *other = TAILQ_FIRST(&rig->tallies); other != tally;
         other = TAILQ_NEXT(other, link))
        if (encodings_count_the_same(&other->encoding, &tally->encoding) &&
            belongs_in_pinned(rig, other, sticky) == pinned)
            return false;
    return true;
}

/* Where no dummy can lead, a leader that nobody wants stays for the sake of its members. */
static const struct encoding *idle_leader(const struct rig *rig, const struct group *group)
{
    const struct tally *tally;
    bool leads_others = false;

    if (!group || !group_is_led_by(group, 0))
        return NULL;
    TAILQ_FOREACH (tally, &rig->tallies, link) {
        if (encodings_count_the_same(&tally->encoding, &group->members[0].encoding))
            return NULL;
        leads_others |= tally->group == group;
    }
    return leads_others ? &group->members[0].encoding : NULL;
}

void layout_demand(const struct rig *rig, bool sticky, struct demand *pinned, struct demand *rest)
{
    const struct tally *tally;

    pinned->class_count = rest->class_count = 0;
    if (idle_leader(rig, rig->pinned))
        demand_add(pinned, idle_leader(rig, rig->pinned)->counters, 1);
    if (sticky && idle_leader(rig, rig->steady))
        demand_add(rest, idle_leader(rig, rig->steady)->counters, 1);
    TAILQ_FOREACH (tally, &rig->tallies, link) {
        bool is_pinned = belongs_in_pinned(rig, tally, sticky);

        if (is_first_of_its_event(rig, tally, is_pinned, sticky))
            demand_add(is_pinned ? pinned : rest, allowed_counters(rig, tally, is_pinned, sticky),
                       1);
    }
}

/* Returns whether every event that the share can serve at all found a seat. */
static bool draft_kind(const struct rig *rig, struct draft *draft, bool pinned, bool sticky)
{
    counter_mask share = pinned ? rig->terms.pinned_share : rig->terms.share;
    const struct tally *tally;
    bool seated = true;

    draft_init(draft, share);
    TAILQ_FOREACH (tally, &rig->tallies, link)
        if (belongs_in_pinned(rig, tally, sticky) == pinned &&
            !draft_include(draft, &tally->encoding, allowed_counters(rig, tally, pinned, sticky)))
            seated &= !sticky && !(encoding_any_counters(&tally->encoding) & share);

    const struct encoding *leader = idle_leader(rig, pinned ? rig->pinned : rig->steady);

    if (leader)
        draft_include_idle_leader(draft, leader);
    return seated;
}

static int plan_rota(struct rig *rig, struct layout *layout)
{
    struct tally *tally;
    size_t count = 0;

    TAILQ_FOREACH (tally, &rig->tallies, link)
        count++;

    CLEANUP(free_pointer) struct tally **rotating = calloc(count + 1, sizeof(*rotating));

    if (!rotating)
        return -ENOMEM;
    count = 0;
    TAILQ_FOREACH (tally, &rig->tallies, link)
        if (!belongs_in_pinned(rig, tally, false))
            rotating[count++] = tally;
    draft_init(&layout->steady, 0);
    return rota_plan(rig, rotating, count, &layout->rota);
}

static int plan(struct rig *rig, struct layout *layout)
{
    const struct tally *tally;

    layout->rota = NULL;
    layout->needs_clock = false;
    if (draft_kind(rig, &layout->pinned, true, true) &&
        draft_kind(rig, &layout->steady, false, true))
        return 0;
    draft_kind(rig, &layout->pinned, true, false);

    int status = draft_kind(rig, &layout->steady, false, false) ? 0 : plan_rota(rig, layout);

    /* A cgroup's missing time is the time that it ran. */
    TAILQ_FOREACH (tally, &rig->tallies, link)
        layout->needs_clock |= rig->scope && !(encoding_any_counters(&tally->encoding) &
                                               (rig->terms.share | rig->terms.pinned_share));
    layout->needs_clock |= layout->rota && rota_needs_clock(layout->rota);
    return status;
}

static bool would_stray(const struct rig *rig, const struct group *group, const struct draft *draft)
{
    return group && (rig->ahead_of_turn || (rig->terms.orderly && !draft_is_orderly(draft, group)));
}

static void prune(struct rig *rig, struct group *group, const struct draft *draft)
{
    struct tally *tally;

    if (would_stray(rig, group, draft) || (group && !draft_prune(draft, group))) {
        rig_drop_group(rig, group);
        return;
    }
    TAILQ_FOREACH (tally, &rig->tallies, link)
        if (tally->group == group && group_find(group, &tally->encoding.identity) == GROUP_NO_SLOT)
            tally->group = NULL;
}

/* The kernel seats pinned groups oldest first, and the shares assume that cgroups come later. */
static void requeue_cgroups(const struct rig *rig)
{
    struct rig *other;

    TAILQ_FOREACH (other, &rig->station->rigs, link) {
        if (other->scope && other->pmu == rig->pmu && !TAILQ_EMPTY(&other->groups)) {
            other->ahead_of_turn = true;
            station_mark(other, false);
        }
    }
}

static int open_group(struct rig *rig, struct group **group, enum group_role role,
                      const struct draft *draft)
{
    struct place place = rig_place(rig);
    unsigned pin = role == GROUP_PINNED || rig->scope ? GROUP_WITH_PIN : 0;
    int status = group_new(&place, role, group_options_for(rig->pmu) | pin, group);

    if (status)
        return status;
    TAILQ_INSERT_TAIL(&rig->groups, *group, link);
    status = draft_fill(draft, *group);
    if (pin && !rig->scope && rig->pmu->seats_in_order)
        requeue_cgroups(rig);

    int switched = (*group)->count ? group_switch(*group, true) : status;

    if (switched)
        rig_drop_group(rig, *group);
    return status ? status : switched;
}

static int fill(struct rig *rig, struct group **group, enum group_role role,
                const struct draft *draft)
{
    int status = *group ? draft_fill(draft, *group) : 0;

    /* The leader may be on the counter that a new member needs, and it cannot move by itself. */
    if (status == -EINVAL && group_is_led_by(*group, 0))
        rig_drop_group(rig, *group);
    return *group || !draft->seating.count ? status : open_group(rig, group, role, draft);
}

static struct group *source_for(const struct rig *rig, const struct tally *tally)
{
    const struct event_code *identity = &tally->encoding.identity;

    if (tally->group && tally->group->role != GROUP_ROTATING)
        return tally->group;
    if (group_find(rig->pinned, identity) != GROUP_NO_SLOT)
        return rig->pinned;
    if (tally->pinned)
        return NULL;
    /* An event that waits for a seat in the pinned group has been given no turn. */
    if (rig->rota)
        return has_pinned_twin(rig, tally) ? NULL : rota_source(rig->rota, tally);
    return group_find(rig->steady, identity) == GROUP_NO_SLOT ? NULL : rig->steady;
}

static void attach_all(struct rig *rig)
{
    struct tally *tally;

    TAILQ_FOREACH (tally, &rig->tallies, link) {
        tally->group = source_for(rig, tally);
        tally->slot = group_find(tally->group, &tally->encoding.identity);
    }
}

static void note_failure(struct rig *rig, int status)
{
    rig->failure = status ? -status : rig->failure;
}

/* Comes between two reads, so that events which change their source miss only a moment. */
static void change_over(struct rig *rig, const struct layout *layout)
{
    struct tally *tally;

    TAILQ_FOREACH (tally, &rig->tallies, link)
        tally->change = tally->group ? TALLY_MOVED : TALLY_PLACED;

    struct rota *retired = layout->rota == rig->rota ? NULL : rota_stop(rig);

    prune(rig, rig->steady, &layout->steady);
    prune(rig, rig->pinned, &layout->pinned);
    note_failure(rig, fill(rig, &rig->pinned, GROUP_PINNED, &layout->pinned));
    note_failure(rig, fill(rig, &rig->steady, GROUP_STEADY, &layout->steady));
    if (layout->rota && !rig->rota)
        note_failure(rig, rota_start(layout->rota));
    TAILQ_FOREACH (tally, &rig->tallies, link)
        tally->change = tally->group ? TALLY_STAYED : tally->change;
    attach_all(rig);
    rig_read(rig);
    rota_free(retired);
    rig->ahead_of_turn = false;
}

static int provide_clock(struct rig *rig)
{
    struct place place = rig_place(rig);
    int status = group_new_clock(&place, &rig->clock);

    if (!status)
        TAILQ_INSERT_HEAD(&rig->groups, rig->clock, link);
    return status;
}

static bool is_in_place(const struct rig *rig, const struct layout *layout)
{
    return layout->rota == rig->rota && draft_matches(&layout->pinned, rig->pinned) &&
           draft_matches(&layout->steady, rig->steady) &&
           !would_stray(rig, rig->pinned, &layout->pinned) &&
           !would_stray(rig, rig->steady, &layout->steady);
}

/* Returns false if the plan has to be given up. */
static bool carry_out(struct rig *rig, const struct layout *layout)
{
    if (layout->needs_clock && !rig->clock)
        note_failure(rig, provide_clock(rig));
    if (layout->needs_clock && !rig->clock && layout->rota)
        return false;
    if (is_in_place(rig, layout)) {
        attach_all(rig);
    } else {
        rig_read(rig);
        /* It found the groups dead. */
        if (rig->marked)
            return false;
        change_over(rig, layout);
    }
    if (!layout->needs_clock)
        rig_drop_group(rig, rig->clock);
    return true;
}

void layout_apply(struct rig *rig)
{
    struct layout layout;

    note_failure(rig, plan(rig, &layout));

    struct rota *fresh = layout.rota == rig->rota ? NULL : layout.rota;

    if (!rig->failure && !carry_out(rig, &layout))
        rota_free(fresh);
}
