#include "daemon/counter/vcounter.h"

#include <assert.h>

struct vcounter *vcounter_get(struct vcounter_list *list, const struct event_item *item,
                              enum pinning pinning)
{
    bool pinned = pinning == PINNED && item->encoding->pmu->kind == PMU_CORE;
    struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, list, link)
        if (vcounter->bundle == item->bundle && vcounter->pinned == pinned &&
            encodings_count_the_same(&vcounter->encoding, item->encoding))
            break;
    if (!vcounter) {
        vcounter = malloc(sizeof(*vcounter));
        if (!vcounter)
            return NULL;
        *vcounter = (struct vcounter){.encoding = *item->encoding,
                                      .bundle = item->bundle,
                                      .tight = item->tight,
                                      .pinned = pinned,
                                      .absence = GAP_NO_TURN};
        TAILQ_INSERT_TAIL(list, vcounter, link);
    }
    vcounter->references++;
    return vcounter;
}

bool vcounter_put(struct vcounter_list *list, struct vcounter *vcounter)
{
    assert(vcounter->references > 0);
    if (--vcounter->references)
        return false;
    TAILQ_REMOVE(list, vcounter, link);
    estimator_free(&vcounter->estimator);
    free(vcounter);
    return true;
}

const struct vcounter *vcounter_find(const struct vcounter_list *list,
                                     const struct encoding *encoding)
{
    const struct vcounter *vcounter;

    TAILQ_FOREACH (vcounter, list, link)
        if (encodings_count_the_same(&vcounter->encoding, encoding))
            break;
    return vcounter;
}

bool vcounter_attach(struct vcounter *vcounter, struct group *group)
{
    vcounter->slot = group_find(group, &vcounter->encoding.identity);
    vcounter->group = vcounter->slot == GROUP_NO_SLOT ? NULL : group;
    return vcounter->group;
}

bool vcounter_rotates(const struct vcounter *vcounter)
{
    return vcounter->group && vcounter->group->role == GROUP_ROTATING;
}

struct slice vcounter_slice(const struct vcounter *vcounter)
{
    const struct group *group = vcounter->group;

    assert(vcounter->slot < group->count);
    return (struct slice){.raw = group->members[vcounter->slot].delta,
                          .running_ns = group->running_delta,
                          .span_ns = group->enabled_delta};
}
