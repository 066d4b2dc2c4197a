#include "daemon/counter/turn_timer.h"

#include <assert.h>
#include <sys/param.h>

struct turn_timer {
    struct cpu_env *cpu;
    /* NULL unless it is running. */
    const struct group *clock;
    double duty;
    /* When this epoch began, and the clock's time then. */
    uint64_t epoch_began, clock_began_ns;
    uint64_t charged_at;

    size_t count;
    struct {
        /* Since the last read. */
        uint64_t on_ns;
        double share;
    } groups[];
};

struct turn_timer *turn_timer_new(struct cpu_env *cpu, size_t groups)
{
    struct turn_timer *timer = calloc(1, sizeof(*timer) + groups * sizeof(*timer->groups));

    if (!timer)
        return NULL;
    timer->cpu = cpu;
    timer->count = groups;
    return timer;
}

void turn_timer_free(struct turn_timer *timer)
{
    assert(!timer || !timer->clock);
    free(timer);
}

static uint64_t now(const struct turn_timer *timer)
{
    return loop_now(timer->cpu->env->loop);
}

static void set_duty(struct turn_timer *timer, double duty)
{
    timer->cpu->env->timed_duty += duty - timer->duty;
    timer->duty = duty;
}

static void begin_epoch(struct turn_timer *timer)
{
    timer->epoch_began = now(timer);
    timer->clock_began_ns = timer->clock->enabled_ns;
}

void turn_timer_start(struct turn_timer *timer, const struct group *clock)
{
    assert(clock && !timer->clock);
    timer->clock = clock;
    timer->charged_at = now(timer);
    timer->cpu->timed_rotations++;
    /* The target may be about to start a program, whose first moments are unlike the rest. */
    set_duty(timer, 1);
    begin_epoch(timer);
}

void turn_timer_stop(struct turn_timer *timer)
{
    assert(timer->clock);
    timer->clock = NULL;
    timer->cpu->timed_rotations--;
    set_duty(timer, 0);
}

void turn_timer_end_epoch(struct turn_timer *timer)
{
    uint64_t ran_ns = timer->clock->enabled_ns - timer->clock_began_ns;
    uint64_t length_ns = now(timer) - timer->epoch_began;

    set_duty(timer, ran_ns < length_ns ? (double)ran_ns / (double)length_ns : 1);
    begin_epoch(timer);
}

double turn_timer_duty(const struct turn_timer *timer)
{
    return timer->duty;
}

void turn_timer_charge(struct turn_timer *timer, size_t group)
{
    uint64_t since = timer->charged_at;

    assert(group < timer->count);
    timer->charged_at = now(timer);
    timer->groups[group].on_ns += timer->charged_at - since;
}

void turn_timer_end_span(struct turn_timer *timer)
{
    uint64_t elapsed_ns = 0;

    for (size_t i = 0; i < timer->count; i++)
        elapsed_ns += timer->groups[i].on_ns;
    for (size_t i = 0; i < timer->count; i++) {
        timer->groups[i].share = (double)timer->groups[i].on_ns / (double)MAX(elapsed_ns, 1);
        timer->groups[i].on_ns = 0;
    }
}

double turn_timer_share(const struct turn_timer *timer, size_t group)
{
    assert(group < timer->count);
    return timer->groups[group].share;
}
