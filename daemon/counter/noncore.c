/*
 * A software event added to a running group can read 0, so each batch of new ones gets a group of
 * its own. Other PMUs' events stand alone, which lets the kernel rotate them if it must.
 */
#include "daemon/counter/noncore.h"

static void prune(const struct vcounter_list *vcounters, struct group_list *groups)
{
    for (struct group *group = TAILQ_FIRST(groups), *next; group; group = next) {
        next = TAILQ_NEXT(group, link);
        for (size_t slot = group->count; slot--;)
            if (!vcounter_find(vcounters, &group->members[slot].encoding))
                group_remove(group, slot);
        if (group->count == 0) {
            TAILQ_REMOVE(groups, group, link);
            group_free(group);
        }
    }
}

/* Returns whether the virtual counter has a source. */
static bool attach(struct vcounter *vcounter, const struct group_list *groups)
{
    bool had_source = vcounter->group;
    struct group *group;

    TAILQ_FOREACH (group, groups, link) {
        if (!vcounter_attach(vcounter, group))
            continue;
        if (!had_source)
            vcounter->change = SOURCE_FIRST;
        return true;
    }
    return false;
}

/* Opens a group for this virtual counter, and for later ones that may share it. */
static int open_group(const struct place *place, const struct vcounter *vcounter,
                      struct group_list *groups)
{
    const struct pmu *pmu = vcounter->encoding.pmu;
    size_t most = pmu->kind == PMU_SOFTWARE ? GROUP_MEMBERS_MAX : 1;
    struct group *group = NULL;
    int status = group_new(place, GROUP_PLAIN, group_options_for(pmu), &group);

    for (; vcounter && !status && group->count < most; vcounter = TAILQ_NEXT(vcounter, link))
        if (!vcounter->group && group_find(group, &vcounter->encoding.identity) == GROUP_NO_SLOT)
            status = group_add(group, &vcounter->encoding, CODE_PRIMARY);
    if (!status)
        status = group_enable(group);
    if (status)
        group_free(group);
    else
        TAILQ_INSERT_TAIL(groups, group, link);
    return status;
}

int noncore_apply(const struct place *place, struct vcounter_list *vcounters,
                  struct group_list *groups)
{
    struct vcounter *vcounter;
    int status = 0;

    prune(vcounters, groups);
    TAILQ_FOREACH (vcounter, vcounters, link)
        attach(vcounter, groups);
    TAILQ_FOREACH (vcounter, vcounters, link) {
        if (vcounter->group || attach(vcounter, groups) || status)
            continue;
        status = open_group(place, vcounter, groups);
        attach(vcounter, groups);
    }
    return status;
}
