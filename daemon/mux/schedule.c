#include "daemon/mux/schedule.h"

#include "base/macros.h"

#define INTERVAL_NS NS_PER_S
/* Two ioctls each. With the reads, four groups stay under 45 calls a second. */
#define SHIFTS_PER_INTERVAL 18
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

/*
 * The speed of the steps varies too. At one fixed speed, the rotation would only lock onto another
 * period.
 */
static void plan_shifts(struct schedule *schedule)
{
    uint64_t length = vary(schedule, INTERVAL_NS, 15);
    /* The spacer needs a round to drift back to the head of the kernel's queue. */
    uint64_t shortest = (schedule->groups + 3) * schedule->tick_ns;
    size_t most = (size_t)(length / shortest);

    most = most > SHIFTS_PER_INTERVAL ? SHIFTS_PER_INTERVAL : most ? most : 1;

    size_t revolutions = most / schedule->groups;

    if (revolutions) {
        revolutions -= (size_t)random_below(&schedule->random, revolutions / 2 + 1);
        most = revolutions * schedule->groups;
    }
    schedule->steps = most;
    schedule->dwell_ns = length / most / schedule->tick_ns * schedule->tick_ns;
    if (schedule->dwell_ns < shortest)
        schedule->dwell_ns = shortest;
    schedule->mark =
        1 + (size_t)random_below(&schedule->random, revolutions ? schedule->groups - 1 : most);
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
    if (schedule->step == schedule->steps) {
        /* New groups are opened in a random order, so their first interval needs no jump. */
        slots = schedule->steps ? pick_jump(schedule) : 0;
        move.actions = schedule->steps ? SCHEDULE_CLOSE : 0;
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
