/*
 * Lays out the events that need no planning. A software event added to a running group can read 0,
 * so each batch of new ones gets a group of its own. Other PMUs' events stand alone, which lets the
 * kernel rotate them if it must.
 */
#include "daemon/counter/rig.h"

static bool is_used(const struct rig *rig, const struct member *member)
{
    const struct tally *tally;

    TAILQ_FOREACH (tally, &rig->tallies, link)
        if (event_codes_equal(&tally->encoding.identity, &member->encoding.identity))
            return true;
    return false;
}

static void prune(struct rig *rig)
{
    for (struct group *group = TAILQ_FIRST(&rig->groups), *next; group; group = next) {
        size_t used = 0;

        next = TAILQ_NEXT(group, link);
        for (size_t slot = 0; slot < group->count; slot++)
            used += is_used(rig, &group->members[slot]);
        for (size_t slot = group->count; used && slot--;)
            if (!is_used(rig, &group->members[slot]))
                group_remove(group, slot);
        if (!used)
            rig_drop_group(rig, group);
    }
}

/* Returns whether the tally has a source. */
static bool attach(struct rig *rig, struct tally *tally)
{
    struct group *group;

    TAILQ_FOREACH (group, &rig->groups, link) {
        tally->slot = group_find(group, &tally->encoding.identity);
        if (tally->slot != GROUP_NO_SLOT)
            break;
    }
    if (group && !tally->group)
        tally->change = TALLY_PLACED;
    tally->group = group;
    return group;
}

static int add_unplaced(const struct rig *rig, const struct tally *tally, struct group *group)
{
    size_t most = rig->pmu->kind == PMU_SOFTWARE ? GROUP_MEMBERS_MAX : 1;
    int status = 0;

    for (; tally && !status && group->count < most; tally = TAILQ_NEXT(tally, link))
        if (!tally->group && group_find(group, &tally->encoding.identity) == GROUP_NO_SLOT)
            status = group_add(group, &tally->encoding, false);
    return status;
}

static int open_group(struct rig *rig, const struct tally *first)
{
    struct place place = rig_place(rig);
    struct group *group = NULL;
    int status = group_new(&place, GROUP_PLAIN, group_options_for(rig->pmu), &group);

    if (!status)
        status = add_unplaced(rig, first, group);
    if (!status)
        status = group_switch(group, true);
    if (status)
        group_free(group);
    else
        TAILQ_INSERT_TAIL(&rig->groups, group, link);
    return status;
}

void plain_apply(struct rig *rig)
{
    struct tally *tally;
    bool placed = false;

    prune(rig);
    TAILQ_FOREACH (tally, &rig->tallies, link)
        attach(rig, tally);
    TAILQ_FOREACH (tally, &rig->tallies, link) {
        if (!tally->group && !attach(rig, tally) && !rig->failure) {
            rig->failure = -open_group(rig, tally);
            attach(rig, tally);
        }
        placed |= tally->change == TALLY_PLACED;
    }
    if (placed)
        rig_read(rig);
}
