#include "daemon/mux/cgroup_parts.h"

#include <stdlib.h>

#define PARTS_MAX 64

struct part {
    uint64_t key;
    struct sample open;
    struct decayed_sums past;
};

struct cgroup_parts {
    size_t count;
    struct part items[];
};

static struct part *find_or_add(struct cgroup_parts **parts, uint64_t key)
{
    size_t count = *parts ? (*parts)->count : 0;

    for (size_t i = 0; i < count; i++)
        if ((*parts)->items[i].key == key)
            return &(*parts)->items[i];
    if (count == PARTS_MAX)
        return NULL;

    struct cgroup_parts *grown =
        realloc(*parts, sizeof(*grown) + (count + 1) * sizeof(struct part));

    if (!grown)
        return NULL;
    *parts = grown;
    grown->count = count + 1;
    grown->items[count] = (struct part){.key = key};
    return &grown->items[count];
}

void cgroup_parts_add(struct cgroup_parts **parts, uint64_t key, const struct sample *sample)
{
    struct part *part = find_or_add(parts, key);

    if (!part)
        return;
    part->open.events += sample->events;
    part->open.whole += sample->whole;
    part->open.seen += sample->seen;
    part->open.needed += sample->needed;
}

struct cgroup_parts_sum cgroup_parts_sum(const struct cgroup_parts *parts, double common_rate)
{
    struct cgroup_parts_sum sum = {0};

    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        double shortfall = sample_shortfall(&part->open);
        double borrowed = fmin(shortfall, decayed_sums_exposure(&part->past));
        double rate = common_rate;

        /* A cgroup is never idle while it is seen, so here its own rate counts in proportion. */
        if (part->open.seen + shortfall > 0)
            rate = (part->open.events + borrowed * decayed_sums_rate(&part->past) +
                    (shortfall - borrowed) * common_rate) /
                   (part->open.seen + shortfall);
        sum.whole += part->open.whole;
        sum.unseen += sample_unseen(&part->open);
        sum.fill += rate * sample_unseen(&part->open);
        sum.expected +=
            part->open.whole * (part->past.squares > 0 ? decayed_sums_rate(&part->past) : rate);
    }
    return sum;
}

void cgroup_parts_end_interval(struct cgroup_parts **parts)
{
    struct cgroup_parts *all = *parts;
    bool any_ran = false;
    size_t kept = 0;

    for (size_t i = 0; all && i < all->count; i++) {
        struct part part = all->items[i];

        if (part.open.whole > 0)
            any_ran = true;
        else if (all->count == PARTS_MAX)
            continue;
        decayed_sums_add(&part.past, &part.open, 1);
        all->items[kept++] = (struct part){.key = part.key, .past = part.past};
    }
    if (any_ran) {
        all->count = kept;
    } else {
        free(all);
        *parts = NULL;
    }
}
