/*
 * A schedule of shifts goes through these states in each epoch. It plans the epoch, and chooses
 * whether it steps, and its opening jump. To step or to jump, it turns the delay group on for a
 * time; it is off for the rest of `dwell_ns`. After the last step it ends the epoch.
 */
#include "daemon/mux/schedule.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

#include "base/macros.h"
#include "daemon/mux/estimator.h"

#define EPOCH_NS ESTIMATOR_INTERVAL_NS
/* A step is two ioctls, so with the reads four groups stay under 45 calls a second. */
#define SHORTEST_REVOLUTION_NS (250 * NS_PER_MS)
#define SHORTEST_DWELL_NS (42 * NS_PER_MS)
/* The disagreement above which stepping stops or starts. */
#define TOO_DIFFERENT 0.4
#define TESTS_EVERY 16
/* The first epochs are one revolution each, so that a bad first pace does little harm. */
#define SHORT_EPOCHS 2
/* A longer jump would spend too much of its epoch out of step. */
#define LONGEST_JUMP_NS (160 * NS_PER_MS)

/* A turn need hold no less of its target's own time than a kernel's tick. */
#define OWN_TURN_NS (4 * NS_PER_MS)
#define USUAL_TURN_NS (60 * NS_PER_MS)
#define TURN_PER_NEIGHBOUR_NS (5 * NS_PER_MS)

/* Shifts */

/* The delay group takes one slot in each round of the rotation, which it makes one tick longer. */
static uint64_t hold_for(const struct schedule *schedule, uint64_t slots)
{
    uint64_t round = (schedule->groups + 1) * schedule->tick_ns;

    return slots ? schedule->tick_ns * 3 / 2 + (slots - 1) * round : 0;
}

/* The delay group's slot, and whole rounds. Part of a round would favour some groups' phases. */
static uint64_t pick_dwell(struct schedule *schedule)
{
    uint64_t round_ns = schedule->groups * schedule->tick_ns;
    uint64_t shortest_ns = MAX(SHORTEST_REVOLUTION_NS / schedule->groups, SHORTEST_DWELL_NS);
    /* The delay group needs over a round to drift back to the head of the kernel's queue. */
    uint64_t fewest = MAX(shortest_ns / round_ns, 2);

    return schedule->tick_ns + (fewest + random_below(&schedule->random, fewest)) * round_ns;
}

/*
 * Stepping only moves the lock to a period a few percent longer, which the kernel's own rotation
 * samples well. So when epochs disagree, stepping stops, or starts again at a new pace. A jump of
 * half a revolution shows a lock as disagreement, and cancels much of the error that it has caused.
 * Epochs that differ a little mean that the load drifts past the groups, and its errors cancel best
 * if it is left alone between such tests.
 *
 * Returns the jump, in phases.
 */
static uint64_t choose_jump(struct schedule *schedule)
{
    double disagreement = schedule->disagreement;
    uint64_t phases = schedule->groups;

    while (phases > 2 && hold_for(schedule, phases - 1) > LONGEST_JUMP_NS)
        phases--;
    if (schedule->epochs_at_pace > 1 && (disagreement < 0 || disagreement > TOO_DIFFERENT)) {
        /* Where the counts are too few to show a lock, stepping is the safer. */
        schedule->still = !schedule->still && disagreement >= 0;
        schedule->dwell_ns = pick_dwell(schedule);
        schedule->epochs_at_pace = 0;
        return random_below(&schedule->random, phases);
    }
    return schedule->epochs_at_pace % TESTS_EVERY == 1 ? phases / 2 : 0;
}

static void plan_shifts(struct schedule *schedule)
{
    uint64_t revolution_ns = schedule->dwell_ns * schedule->groups;
    size_t revolutions = (size_t)((EPOCH_NS + revolution_ns * 2 / 3) / revolution_ns);

    if (schedule->epochs++ < SHORT_EPOCHS || revolutions == 0)
        revolutions = 1;
    schedule->steps = revolutions * schedule->groups;
    schedule->step = 0;
    schedule->epochs_at_pace++;
}

/* With very many groups, one revolution takes too long to go without reads. */
static bool needs_read(const struct schedule *schedule)
{
    uint64_t steps_between = EPOCH_NS / schedule->dwell_ns + 1;

    return schedule->steps >= 2 * steps_between && schedule->step % steps_between == 0;
}

static bool epoch_is_over(const struct schedule *schedule)
{
    return schedule->steps && schedule->step == schedule->steps;
}

static struct schedule_move end_epoch(struct schedule *schedule)
{
    schedule->steps = 0;
    return (struct schedule_move){.actions = SCHEDULE_END_EPOCH};
}

struct schedule_move schedule_next_shift(struct schedule *schedule)
{
    struct schedule_move move = {0};
    uint64_t slots = schedule->still ? 0 : 1;

    assert(schedule->groups > 1);
    if (schedule->holding) {
        move.actions = SCHEDULE_DELAY_GROUP_OFF;
        move.wait_ns = schedule->dwell_ns - hold_for(schedule, slots);
        /*
         * After whole rounds, the daemon's own work would always fall in the same group's turn. So
         * there is one more slot about once a revolution, at no particular phase.
         */
        if (random_below(&schedule->random, schedule->groups) == 0)
            move.wait_ns += schedule->tick_ns;
        schedule->holding = false;
        return move;
    }
    if (epoch_is_over(schedule))
        return end_epoch(schedule);
    if (!schedule->steps) {
        /* New groups are opened in a random order, so their first epoch needs no jump. */
        uint64_t jump = schedule->epochs ? choose_jump(schedule) : 0;

        if (!schedule->epochs)
            schedule->dwell_ns = pick_dwell(schedule);
        slots = (jump + (schedule->still ? 0 : 1)) % schedule->groups;
        plan_shifts(schedule);
    } else if (needs_read(schedule)) {
        move.actions = SCHEDULE_READ;
    }
    schedule->step++;
    schedule->holding = slots > 0;
    if (slots)
        move.actions |= SCHEDULE_DELAY_GROUP_ON;
    move.wait_ns = slots ? hold_for(schedule, slots) : schedule->dwell_ns;
    return move;
}

/* Turns */

/*
 * Short turns sample better, and long ones cost less. The machine has as many short turns as one
 * busy CPU has ticks, and shares them out by how much each target runs, until they are of the usual
 * length. Where a CPU has many rotations, those that hardly run get longer turns than that.
 */
uint64_t schedule_turn_ns(double duty, double all_duty, size_t neighbours)
{
    double longest_ns = (double)MAX(neighbours * TURN_PER_NEIGHBOUR_NS, USUAL_TURN_NS);
    double alone_ns = duty * longest_ns > OWN_TURN_NS ? OWN_TURN_NS / duty : longest_ns;

    return (uint64_t)fmax(alone_ns, fmin(alone_ns * all_duty, USUAL_TURN_NS));
}

/* At a new length in each epoch, the turns drift past any period but a very near one. */
static void plan_turns(struct schedule *schedule, uint64_t turn_ns)
{
    /* The first epoch is short, to learn soon how much the target runs. */
    uint64_t length_ns = schedule->epochs++ ? EPOCH_NS : EPOCH_NS / 4;
    uint64_t round_ns = turn_ns * schedule->groups;
    size_t rounds = (size_t)((length_ns + round_ns / 2) / round_ns);

    schedule->dwell_ns = turn_ns * 3 / 4 + random_below(&schedule->random, turn_ns / 2 + 1);
    schedule->first = (size_t)random_below(&schedule->random, schedule->groups);
    schedule->steps = MAX(rounds, 1) * schedule->groups;
    schedule->step = 0;
}

struct schedule_move schedule_next_turn(struct schedule *schedule, uint64_t turn_ns)
{
    if (epoch_is_over(schedule))
        return end_epoch(schedule);
    if (!schedule->steps)
        plan_turns(schedule, turn_ns);
    return (struct schedule_move){.actions = SCHEDULE_TURN,
                                  .group = (schedule->first + schedule->step++) % schedule->groups,
                                  .wait_ns = schedule->dwell_ns};
}
