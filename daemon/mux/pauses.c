#include "daemon/mux/pauses.h"

#include <assert.h>
#include <sys/param.h>

#include "base/macros.h"

/* Much shorter ones often miss the group's turn, and then break no lock. */
#define LONGEST_PAUSE_NS (120 * NS_PER_MS)
/* Where the pauses give turns, these go round in this time or less, on average. */
#define ROUND_NS (500 * NS_PER_MS)
#define FIRST_ROUND_NS (24 * NS_PER_MS)
/* A turn of the first epoch lasts between these, on average. */
#define SHORTEST_FIRST_TURN_NS NS_PER_MS
#define LONGEST_FIRST_TURN_NS (4 * NS_PER_MS)
/* The kernel goes round twice in this much of a process's time for each group. */
#define LEAST_NS_PER_GROUP (8 * NS_PER_MS)

/* The anchor takes one place. */
static size_t turn_size_for(size_t at_once)
{
    return at_once > 2 ? at_once - 1 : 1;
}

void pauses_begin_first_epoch(struct pauses *pauses, size_t groups, size_t at_once,
                              struct random *random)
{
    *pauses = (struct pauses){.groups = groups,
                              .anchor = (size_t)random_below(random, groups),
                              .turn_size = turn_size_for(at_once),
                              .starting = true};
}

void pauses_begin_epoch(struct pauses *pauses, size_t groups, const struct pause_report *report,
                        struct random *random)
{
    /* It should do so each second, and the first epoch is shorter. */
    uint64_t least_ns = groups * LEAST_NS_PER_GROUP * MIN(report->elapsed_ns, NS_PER_S) / NS_PER_S;

    assert(groups > 0);
    pauses->groups = groups;
    pauses->anchor = (size_t)random_below(random, groups);
    pauses->count = 0;
    if (pauses->starting)
        pauses->turn_size = 0;
    pauses->starting = false;
    if (report->span_ns == 0)
        return;
    /* A process that is busy half of the time meets ticks enough. */
    if (report->span_ns > report->elapsed_ns / 2) {
        pauses->turn_size = 0;
    } else if (report->waited_ns >= least_ns || report->span_ns < least_ns) {
        size_t at_once = (size_t)((report->running_ns + report->span_ns / 2) / report->span_ns);

        pauses->turn_size = turn_size_for(at_once);
    }
}

static uint64_t draw_length(const struct pauses *pauses, size_t others, struct random *random)
{
    size_t turn_size = pauses->turn_size ? pauses->turn_size : others;

    if (!pauses->starting)
        return random_below(random, MIN(2 * ROUND_NS * turn_size / others, LONGEST_PAUSE_NS));

    uint64_t mean_ns = MAX(FIRST_ROUND_NS * turn_size / others, SHORTEST_FIRST_TURN_NS);

    mean_ns = MIN(mean_ns, LONGEST_FIRST_TURN_NS);
    return mean_ns / 2 + random_below(random, mean_ns);
}

uint64_t pauses_next(struct pauses *pauses, struct random *random)
{
    size_t others = pauses->groups - 1;

    if (others == 0)
        return LONGEST_PAUSE_NS;
    if (pauses->turn_size && pauses->turn_size < others) {
        pauses->first = (pauses->first + pauses->turn_size) % others;
        pauses->count = others - pauses->turn_size;
    } else {
        pauses->first = (size_t)random_below(random, others);
        pauses->count = pauses->count ? 0 : 1;
    }
    return draw_length(pauses, others, random);
}

bool pauses_is_off(const struct pauses *pauses, size_t group)
{
    if (pauses->count == 0 || group == pauses->anchor)
        return false;

    size_t others = pauses->groups - 1;
    size_t place = group < pauses->anchor ? group : group - 1;

    return (place + others - pauses->first) % others < pauses->count;
}
