/*
 * A schedule of shifts goes through these states in each interval. It plans the interval, and
 * chooses whether it steps, and its opening jump. To step or to jump, it turns the delay group on
 * for a time; it is off for the rest of `dwell_ns`. After the last step it asks for the interval to
 * be closed.
 */
#include "daemon/mux/schedule.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

#include "base/macros.h"
#include "daemon/mux/estimator.h"

/* Each second. A shift is two ioctls, so with the reads four groups stay under 45 calls. */
#define FASTEST_REVOLUTIONS 4.0
#define MOST_SHIFTS 24.0
/* Disagreement above which stepping stops or starts, and below which intervals count as alike. */
#define TOO_DIFFERENT 0.25
#define ALIKE 0.02
#define TESTS_EVERY 16
/* The first intervals are one revolution each, so that a bad first pace does little harm. */
#define SHORT_INTERVALS 2
/* A longer jump would spend too much of its interval out of step. */
#define LONGEST_JUMP_NS (160 * NS_PER_MS)
#define TURN_NS (60 * NS_PER_MS)
#define TURN_PER_CPU_NS (4 * NS_PER_MS)
#define TURN_PER_ROTATION_NS (5 * NS_PER_MS)

static uint64_t vary(struct schedule *schedule, uint64_t middle, uint64_t percent)
{
    uint64_t reach = middle * percent / 100;

    return middle - reach + random_below(&schedule->random, 2 * reach + 1);
}

/* The delay group takes one slot in each round of the rotation, which it makes one tick longer. */
static uint64_t hold_for(const struct schedule *schedule, uint64_t slots)
{
    uint64_t round = (schedule->groups + 1) * schedule->tick_ns;

    return slots ? schedule->tick_ns * 3 / 2 + (slots - 1) * round : 0;
}

static bool are_coprime(uint64_t first, uint64_t second)
{
    return second ? are_coprime(second, first % second) : first == 1;
}

static uint64_t pick_dwell(struct schedule *schedule)
{
    double groups = (double)schedule->groups;
    double fastest = fmin(FASTEST_REVOLUTIONS, MOST_SHIFTS / groups);
    double revolutions = fastest * (1 - random_fraction(&schedule->random) / 2);
    uint64_t ticks = (uint64_t)((double)NS_PER_S / (revolutions * groups)) / schedule->tick_ns + 1;

    /* The delay group needs a round to drift back to the head of the kernel's queue. */
    ticks = MAX(ticks, schedule->groups + 3);
    /* Its own slots must fall on every part of a locked load too. */
    while (!are_coprime(ticks, schedule->groups))
        ticks++;
    return ticks * schedule->tick_ns;
}

/*
 * Stepping only moves the lock to a period a few percent longer, which the kernel's own rotation
 * samples well. So when intervals disagree, stepping stops, or starts again at a new pace. A jump
 * of half a revolution shows a lock as disagreement, and cancels much of the error that it has
 * caused. Intervals that differ a little mean that the load drifts past the groups, and its errors
 * cancel best if it is left alone between such tests. Intervals that are alike may hide a weaker
 * lock, so from then on each begins with a random jump.
 *
 * Returns the jump, in phases.
 */
static uint64_t choose_jump(struct schedule *schedule)
{
    double disagreement = schedule->disagreement;
    uint64_t phases = schedule->groups;

    while (phases > 2 && hold_for(schedule, phases - 1) > LONGEST_JUMP_NS)
        phases--;
    if (schedule->intervals_at_pace > 1 && (disagreement < 0 || disagreement > TOO_DIFFERENT)) {
        /* Where the counts are too few to show a lock, stepping is the safer. */
        schedule->still = !schedule->still && disagreement >= 0;
        schedule->dwell_ns = pick_dwell(schedule);
        schedule->intervals_at_pace = 0;
        schedule->jumping = false;
        return random_below(&schedule->random, phases);
    }
    if (schedule->intervals_at_pace > 2 && disagreement < ALIKE)
        schedule->jumping = true;
    /* One pace may cut the same group's turn short at every step. */
    if (schedule->jumping && !schedule->still)
        schedule->dwell_ns = pick_dwell(schedule);
    if (schedule->jumping)
        return random_below(&schedule->random, phases);
    return schedule->intervals_at_pace % TESTS_EVERY == 1 ? phases / 2 : 0;
}

static void plan_shifts(struct schedule *schedule)
{
    uint64_t revolution_ns = schedule->dwell_ns * schedule->groups;
    size_t revolutions = (size_t)((ESTIMATOR_INTERVAL_NS + revolution_ns * 2 / 3) / revolution_ns);
    size_t steps = (size_t)(ESTIMATOR_INTERVAL_NS / schedule->dwell_ns);

    if (schedule->intervals++ < SHORT_INTERVALS && revolutions)
        revolutions = 1;
    /* With very many groups, one revolution takes several intervals. */
    schedule->steps = revolutions ? revolutions * schedule->groups : MAX(steps, 2);
    schedule->mark =
        1 + (size_t)random_below(&schedule->random, MIN(schedule->steps, schedule->groups) - 1);
    schedule->step = 0;
    schedule->intervals_at_pace++;
}

struct schedule_move schedule_next_shift(struct schedule *schedule)
{
    struct schedule_move move = {0};
    uint64_t slots = schedule->still ? 0 : 1;

    assert(schedule->groups > 1);
    if (schedule->holding) {
        move.actions = SCHEDULE_DELAY_GROUP_OFF;
        move.wait_ns = schedule->dwell_ns - hold_for(schedule, slots);
        schedule->holding = false;
        return move;
    }
    if (schedule->steps && schedule->step == schedule->steps) {
        schedule->steps = 0;
        return (struct schedule_move){.actions = SCHEDULE_CLOSE};
    }
    if (!schedule->steps) {
        /* New groups are opened in a random order, so their first interval needs no jump. */
        uint64_t jump = schedule->intervals ? choose_jump(schedule) : 0;

        if (!schedule->intervals)
            schedule->dwell_ns = pick_dwell(schedule);
        slots = (jump + (schedule->still ? 0 : 1)) % schedule->groups;
        plan_shifts(schedule);
    } else if (schedule->step == schedule->mark) {
        move.actions = SCHEDULE_MARK;
    }
    schedule->step++;
    schedule->holding = slots > 0;
    if (slots)
        move.actions |= SCHEDULE_DELAY_GROUP_ON;
    move.wait_ns = slots ? hold_for(schedule, slots) : schedule->dwell_ns;
    return move;
}

uint64_t schedule_cgroup_turn_ns(size_t rotations)
{
    return MAX(rotations * TURN_PER_ROTATION_NS, TURN_NS);
}

uint64_t schedule_cpu_turn_ns(size_t cpus)
{
    return MIN(cpus * TURN_PER_CPU_NS, TURN_NS);
}

struct schedule_move schedule_next_turn(struct schedule *schedule, uint64_t turn_ns)
{
    struct schedule_move move = {.actions = SCHEDULE_TURN};
    size_t groups = schedule->groups;

    if (schedule->step == schedule->steps) {
        size_t rounds =
            (size_t)((ESTIMATOR_INTERVAL_NS + turn_ns * groups / 2) / (turn_ns * groups));

        if (schedule->steps)
            move.actions |= SCHEDULE_CLOSE;
        schedule->dwell_ns = vary(schedule, turn_ns, 25);
        schedule->steps = MAX(rounds, 1) * groups;
        schedule->mark = 1 + (size_t)random_below(&schedule->random, schedule->steps - 1);
        schedule->step = 0;
    } else if (schedule->step == schedule->mark) {
        move.actions |= SCHEDULE_MARK;
    }

    size_t place = schedule->step++ % groups;

    /*
     * A fixed order spreads a group's turns evenly over a burst. Short turns can keep it for an
     * interval: at their random length, they drift past any period but a very near one.
     */
    if (place == 0 && (schedule->step == 1 || turn_ns > TURN_NS / 2)) {
        schedule->first = (size_t)random_below(&schedule->random, groups);
        schedule->backwards = random_below(&schedule->random, 2);
    }
    move.group = (schedule->first + (schedule->backwards ? groups - place : place)) % groups;
    move.wait_ns = schedule->dwell_ns;
    return move;
}
