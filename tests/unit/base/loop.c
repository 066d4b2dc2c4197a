/* Timers and jobs, on the simulator's clock. */
#include "daemon/loop/loop.h"
#include "base/random.h"
#include "tests/sim/kernel/sim.h"
#include "tests/support/suite.h"

#define ALARMS 200

struct world {
    uv_loop_t uv;
    struct kernel *sim;
    struct loop *loop;
    /* What has happened, in order. */
    struct buffer record;
    uint64_t last_deadline;
};

static void note_notices(void *context, unsigned notices)
{
    buffer_printf(&((struct world *)context)->record, "notice %u", notices);
}

static void world_init(struct world *world)
{
    struct error error;

    *world = (struct world){.sim = sim_new(&(struct sim_machine){0})};
    ck_assert_int_eq(uv_loop_init(&world->uv), 0);
    world->loop = loop_new(&world->uv, world->sim, note_notices, world, &error);
    ck_assert_ptr_nonnull(world->loop);
}

static void world_free(struct world *world)
{
    loop_free(world->loop);
    uv_run(&world->uv, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&world->uv), 0);
    kernel_free(world->sim);
    buffer_free(&world->record);
}

static void settle(struct world *world)
{
    do
        uv_run(&world->uv, UV_RUN_NOWAIT);
    while (loop_is_busy(world->loop) || sim_has_notices(world->sim));
}

struct alarm {
    struct timer timer;
    struct world *world;
    bool wanted;
};

static void ring(struct timer *timer)
{
    struct alarm *alarm = CONTAINER_OF(timer, struct alarm, timer);

    ck_assert(alarm->wanted);
    ck_assert_uint_le(timer->deadline, loop_now(alarm->world->loop));
    ck_assert_uint_ge(timer->deadline, alarm->world->last_deadline);
    alarm->world->last_deadline = timer->deadline;
    alarm->wanted = false;
}

static uint64_t earliest(const struct alarm *alarms)
{
    uint64_t deadline = KERNEL_NEVER;

    for (size_t i = 0; i < ALARMS; i++)
        if (alarms[i].wanted && alarms[i].timer.deadline < deadline)
            deadline = alarms[i].timer.deadline;
    return deadline;
}

START_TEST(timers_fire_once_and_in_order_however_they_are_moved)
{
    CLEANUP(world_free) struct world world;
    struct alarm alarms[ALARMS] = {0};
    struct random random = {1};

    world_init(&world);
    for (unsigned step = 0; step < 3000; step++) {
        struct alarm *alarm = &alarms[random_below(&random, ALARMS)];
        uint64_t deadline = loop_now(world.loop) + 1 + random_below(&random, NS_PER_MS);

        alarm->world = &world;
        alarm->wanted = random_below(&random, 4);
        if (alarm->wanted)
            timer_start(world.loop, &alarm->timer, deadline, ring);
        else
            timer_stop(world.loop, &alarm->timer);
        sim_advance(world.sim, random_below(&random, 10 * NS_PER_US));
        settle(&world);
        ck_assert_uint_gt(earliest(alarms), loop_now(world.loop));
        ck_assert_uint_eq(sim_alarm(world.sim), earliest(alarms));
    }
    sim_advance(world.sim, NS_PER_S);
    settle(&world);
    ck_assert_uint_eq(earliest(alarms), KERNEL_NEVER);
    ck_assert_uint_eq(sim_alarm(world.sim), KERNEL_NEVER);
}
END_TEST

struct chore {
    struct job job;
    struct world *world;
    const char *name;
    unsigned steps;
};

static void toil(struct job *job)
{
    struct chore *chore = CONTAINER_OF(job, struct chore, job);

    buffer_append_text(&chore->world->record, chore->name);
    sim_advance(chore->world->sim, 300 * NS_PER_US);
    if (--chore->steps)
        job_start(chore->world->loop, job, toil);
}

START_TEST(jobs_take_turns_and_give_way_to_input_after_a_millisecond)
{
    CLEANUP(world_free) struct world world;
    struct chore chores[] = {{.world = &world, .name = "a", .steps = 5},
                             {.world = &world, .name = "b", .steps = 2},
                             {.world = &world, .name = "c", .steps = 1}};

    world_init(&world);
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(chores); i++)
        job_start(world.loop, &chores[i % ARRAY_LENGTH(chores)].job, toil);
    job_stop(world.loop, &chores[2].job);
    uv_run(&world.uv, UV_RUN_NOWAIT);
    sim_post_notices(world.sim, KERNEL_NOTICE_HELPER_DIED);
    settle(&world);

    CLEANUP(buffer_free) struct buffer expected = {0};

    buffer_printf(&expected, "ababnotice %uaaa", KERNEL_NOTICE_HELPER_DIED);
    ck_assert_str_eq(buffer_text(&world.record), buffer_text(&expected));
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("loop", &tests);

    tcase_add_test(tests, timers_fire_once_and_in_order_however_they_are_moved);
    tcase_add_test(tests, jobs_take_turns_and_give_way_to_input_after_a_millisecond);
    return suite;
}
