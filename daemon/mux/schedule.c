#include "daemon/mux/schedule.h"

#include <math.h>

#include "base/macros.h"

#define INTERVAL_NS NS_PER_S
/* Each second. A shift is two ioctls, so with the reads four groups stay under 45 calls. */
#define FASTEST_REVOLUTIONS 4.0
#define MOST_SHIFTS 24.0
/* Disagreement at which a new speed is certain. */
#define INTOLERABLE 0.25
/* A longer jump would spend too much of its interval out of step. */
#define LONGEST_JUMP_NS (160 * NS_PER_MS)
#define TURN_NS (60 * NS_PER_MS)
#define TURNS_PER_CROWD_NS (5 * NS_PER_MS)

static uint64_t vary(struct schedule *schedule, uint64_t middle, uint64_t percent)
{
    uint64_t reach = middle * percent / 100;

    return middle - reach + random_below(&schedule->random, 2 * reach + 1);
}

/* The spacer takes one slot in each round of the rotation, which it makes one tick longer. */
static uint64_t hold_for(const struct schedule *schedule, uint64_t slots)
{
    uint64_t round = (schedule->groups + 1) * schedule->tick_ns;

    return slots ? schedule->tick_ns * 3 / 2 + (slots - 1) * round : 0;
}

static uint64_t pick_dwell(struct schedule *schedule)
{
    double groups = (double)schedule->groups;
    double fastest = fmin(FASTEST_REVOLUTIONS, MOST_SHIFTS / groups);
    double revolutions = fastest * (1 - random_fraction(&schedule->random) / 2);
    uint64_t ticks = (uint64_t)((double)NS_PER_S / (revolutions * groups)) / schedule->tick_ns + 1;

    /* The spacer needs a round to drift back to the head of the kernel's queue. */
    return (ticks > schedule->groups + 3 ? ticks : schedule->groups + 3) * schedule->tick_ns;
}

/*
 * Stepping at any one speed only moves the lock to another period, where the random jumps show it
 * as disagreement between intervals. The more there is, the likelier a new speed; so the schedule
 * spends its time at speeds that suit the load.
 */
static void choose_speed(struct schedule *schedule)
{
    double unrest = schedule->disagreement / INTOLERABLE;
    bool comparable = schedule->intervals_at_speed++ >= 2;

    if (schedule->dwell_ns && !(comparable && random_fraction(&schedule->random) < unrest * unrest))
        return;

    /* The farther of two draws, to get well away. */
    int64_t old = (int64_t)schedule->dwell_ns;
    int64_t first = (int64_t)pick_dwell(schedule);
    int64_t second = (int64_t)pick_dwell(schedule);

    schedule->dwell_ns =
        (uint64_t)(old && llabs(second - old) > llabs(first - old) ? second : first);
    schedule->intervals_at_speed = 1;
}

static void plan_shifts(struct schedule *schedule)
{
    choose_speed(schedule);

    uint64_t revolution_ns = schedule->dwell_ns * schedule->groups;
    size_t revolutions = (size_t)((INTERVAL_NS + revolution_ns * 2 / 3) / revolution_ns);
    size_t steps = (size_t)(INTERVAL_NS / schedule->dwell_ns);

    /* With very many groups, one revolution takes several intervals. */
    schedule->steps = revolutions ? revolutions * schedule->groups : steps > 2 ? steps : 2;
    steps = revolutions ? schedule->groups : schedule->steps;
    schedule->mark = 1 + (size_t)random_below(&schedule->random, steps - 1);
    schedule->step = 0;
}

static uint64_t pick_jump(struct schedule *schedule)
{
    uint64_t choices = schedule->groups;

    while (choices > 2 && hold_for(schedule, choices - 1) > LONGEST_JUMP_NS)
        choices--;
    return random_below(&schedule->random, choices);
}

struct schedule_move schedule_next_shift(struct schedule *schedule)
{
    struct schedule_move move = {0};
    uint64_t slots = 1;

    if (schedule->hold_ns) {
        schedule->hold_ns = 0;
        return (struct schedule_move){.actions = SCHEDULE_SPACER_OFF,
                                      .wait_ns = schedule->dwell_ns - hold_for(schedule, 1)};
    }
    if (schedule->steps && schedule->step == schedule->steps) {
        schedule->steps = 0;
        return (struct schedule_move){.actions = SCHEDULE_CLOSE};
    }
    if (!schedule->steps) {
        /* New groups are opened in a random order, so their first interval needs no jump. */
        slots = schedule->dwell_ns ? pick_jump(schedule) : 0;
        plan_shifts(schedule);
    } else if (schedule->step == schedule->mark) {
        move.actions = SCHEDULE_MARK;
    }
    schedule->step++;
    schedule->hold_ns = hold_for(schedule, slots);
    move.actions |= slots ? SCHEDULE_SPACER_ON : 0;
    move.wait_ns = slots ? schedule->hold_ns : schedule->dwell_ns;
    return move;
}

struct schedule_move schedule_next_turn(struct schedule *schedule, size_t crowd)
{
    struct schedule_move move = {.actions = SCHEDULE_TURN};
    size_t groups = schedule->groups;

    if (schedule->step == schedule->steps) {
        uint64_t turn = crowd * TURNS_PER_CROWD_NS > TURN_NS ? crowd * TURNS_PER_CROWD_NS : TURN_NS;
        size_t rounds = (size_t)((INTERVAL_NS + turn * groups / 2) / (turn * groups));

        move.actions |= schedule->steps ? SCHEDULE_CLOSE : 0;
        schedule->dwell_ns = vary(schedule, turn, 25);
        schedule->steps = (rounds ? rounds : 1) * groups;
        schedule->mark = 1 + (size_t)random_below(&schedule->random, schedule->steps - 1);
        schedule->step = 0;
    } else if (schedule->step == schedule->mark) {
        move.actions |= SCHEDULE_MARK;
    }

    size_t place = schedule->step++ % groups;

    if (place == 0) {
        schedule->first = (size_t)random_below(&schedule->random, groups);
        schedule->backwards = random_below(&schedule->random, 2);
    }
    move.group = (schedule->first + (schedule->backwards ? groups - place : place)) % groups;
    move.wait_ns = schedule->dwell_ns;
    return move;
}
