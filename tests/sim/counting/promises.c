/*
 * Random opens, closes, reads, loans, competitors and hotplug, with the daemon's promises checked
 * after each. Half of the runs are calm: they have only sessions on CPUs, so exactness can be
 * predicted.
 */
#include "base/random.h"
#include "tests/sim/counting/cases.h"

#define SEEDS 60
/* Further runs, none of them calm, in which cgroups are counted by attribution. */
#define ATTRIBUTED_SEEDS 24
#define MOVES 150
#define SLOTS 5
#define EVENTS 12
#define CPUS 2
/* How far a read can be from the moments that the truth is asked for, with all CPUs replanning. */
#define SLACK_S 0.002

static const enum sim_model models[] = {SIM_ARM64_FULL, SIM_CORTEX_A7, SIM_SKYLAKE,
                                        SIM_MIPS74K,    SIM_XTENSA,    SIM_AMD};

struct slot {
    bool open, pinned;
    struct test_session session;
    struct sim_scope scope;
    unsigned first, count;
    double values[EVENTS], windows[EVENTS];
    /* Since its last read: counters were shared in time, or could not be had. */
    bool shared, deprived;
    bool has_run;
};

struct world {
    struct fixture fixture;
    struct random random;
    enum sim_model model;
    bool calm;
    struct slot slots[SLOTS];
    pid_t process;
    bool lent, has_competitor, offline;
    unsigned competitor;
    uint64_t disturbed_at;
    /* A tenth of a second after the loads began. */
    uint64_t warm;
};

static unsigned below(struct world *world, unsigned limit)
{
    return (unsigned)random_below(&world->random, limit);
}

/* A bit mask of the events that open sessions want. */
static unsigned wanted(const struct world *world)
{
    unsigned events = 0;

    for (const struct slot *slot = world->slots; slot < world->slots + SLOTS; slot++)
        if (slot->open)
            events |= ((1U << slot->count) - 1) << slot->first;
    return events;
}

static size_t needed_events(const struct world *world)
{
    return CPUS * (size_t)__builtin_popcount(wanted(world));
}

static bool everything_fits(const struct world *world)
{
    unsigned events = wanted(world);

    if (world->model == SIM_MIPS74K)
        return __builtin_popcount(events & 0x5555) <= 2 && __builtin_popcount(events & 0xaaaa) <= 2;
    return (unsigned)__builtin_popcount(events) <= general_counters(world->model);
}

static void open_slot(struct world *world, struct slot *slot)
{
    unsigned target = world->calm ? 0 : below(world, 5);
    CLEANUP(buffer_free) struct buffer more = {0};

    *slot = (struct slot){.count = 1 + below(world, 4)};
    slot->first =
        below(world, (world->calm ? general_counters(world->model) + 2 : EVENTS) - slot->count + 1);
    slot->pinned = !world->calm && !below(world, 6);
    slot->scope.cgroup = target == 2 ? "outer" : target == 3 ? "outer/inner" : NULL;
    slot->scope.process = target == 4 ? world->process : 0;
    if (slot->scope.cgroup)
        buffer_printf(&more, ",'cgroup':'%s'", slot->scope.cgroup);
    if (slot->scope.process)
        buffer_printf(&more, ",'pid':%d", world->process);
    harness_send(world->fixture.client, "session.open", "{'events':[%s],'pinned':%s%s}",
                 plain_list(world->model, slot->first, slot->count).text,
                 slot->pinned ? "true" : "false", buffer_text(&more));

    json_auto_t *reply = harness_receive(world->fixture.client);
    const char *id =
        json_string_value(json_object_get(json_object_get(reply, "result"), "session"));

    ck_assert(id || slot->pinned);
    slot->open = id;
    strncpy(slot->session.id, id ? id : "", sizeof(slot->session.id) - 1);
    slot->scope.from = slot->session.opened_at = kernel_now(world->fixture.sim);
}

static void check_window(const struct world *world, const struct slot *slot, struct series window,
                         double truth, double rate)
{
    double slack = SLACK_S * rate;

    /* 1 and 6: an exact count is the truth up to now, and a gap is not filled in. */
    if (!strcmp(window.status, "exact"))
        ck_assert_double_eq_tol(window.value, truth, slack);
    if (!strcmp(window.status, "partial") && isnan(window.raw))
        ck_assert_double_le(window.value, truth + slack);
    if (!strcmp(window.status, "estimated") && window.enabled_s > 0.5)
        ck_assert_double_eq_tol(window.value, truth, 0.15 * truth + 100 * slack);
    ck_assert_int_eq(isnan(window.value), !strcmp(window.status, "not_counted"));
    /* 2 and 4: once an event has run, other clients cause it no gap, and estimates only by sharing.
     */
    if (world->calm && slot->has_run)
        ck_assert_str_ne(window.status, "partial");
    if (world->calm && !slot->shared)
        ck_assert_str_eq(window.status, "exact");
    if (slot->pinned && !slot->deprived)
        ck_assert_str_eq(window.status, "exact");
}

static void read_slot(struct world *world, struct slot *slot)
{
    struct kernel *sim = world->fixture.sim;
    uint64_t cost = sim_call_cost(sim);

    /* With the clock stopped, these reads are of one instant. The first may set off a repack. */
    sim_set_call_cost(sim, 0);

    json_auto_t *window = fixture_read(&world->fixture, &slot->session, SINCE_LAST);
    json_auto_t *rest = fixture_read(&world->fixture, &slot->session, SINCE_LAST);
    json_auto_t *whole = fixture_read(&world->fixture, &slot->session, "");

    bool settled = kernel_now(sim) - slot->session.opened_at > 50 * NS_PER_MS;

    sim_set_call_cost(sim, cost);
    for (unsigned i = 0; i < slot->count; i++) {
        struct plain_event event = plain_event(world->model, slot->first + i);
        double value = series_of(whole, event.name).value;
        double rate = sim_truth(sim, event.code, (struct sim_scope){.to = world->warm}) * 10;

        check_window(world, slot, series_of(window, event.name),
                     sim_truth(sim, event.code, slot->scope), rate);
        if (isnan(value))
            continue;
        /* 3: never backwards, and windows add up. */
        ck_assert_double_ge(value, slot->values[i]);
        slot->values[i] = value;
        slot->windows[i] +=
            fmax(series_of(window, event.name).value, 0) + series_of(rest, event.name).value;
        ck_assert_double_eq(slot->windows[i], value);
    }
    slot->scope.from = kernel_now(sim);
    slot->shared = slot->deprived = false;
    slot->has_run |= settled;
}

static void disturb(struct world *world)
{
    struct fixture *fixture = &world->fixture;

    switch (below(world, 3)) {
    case 0:
        world->lent = !world->lent;
        json_decref(
            harness_call(fixture->client, world->lent ? "pmu.reserve" : "pmu.release", NULL));
        break;
    case 1:
        world->has_competitor = !world->has_competitor;
        if (!world->has_competitor)
            sim_remove_competitor(fixture->sim, world->competitor);
        else
            world->competitor = sim_add_competitor(
                fixture->sim, (struct sim_competitor){.cpu = SIM_ALL_CPUS,
                                                      .events = 1 + below(world, 4),
                                                      .pinned = below(world, 4)});
        break;
    default:
        world->offline = !world->offline;
        sim_set_cpu_online(fixture->sim, 1, !world->offline);
        harness_settle(fixture->harness);
        if (!world->offline)
            sim_set_load(fixture->sim, 1, STEADY);
    }
    world->disturbed_at = kernel_now(fixture->sim);
}

static void note_conditions(struct world *world)
{
    /* The daemon takes a while to find that a competitor has left. */
    bool deprived = world->lent || world->has_competitor ||
                    kernel_now(world->fixture.sim) < world->disturbed_at + 3 * NS_PER_S;

    for (struct slot *slot = world->slots; slot < world->slots + SLOTS; slot++) {
        slot->shared |= !everything_fits(world);
        slot->deprived |= deprived;
    }
    if (!world->calm || !everything_fits(world))
        return;
    /* 5 and 7. A MIPS group may keep a leader that nobody wants. */
    ck_assert_uint_le(hardware_events(&world->fixture),
                      needed_events(world) + (world->model == SIM_MIPS74K ? CPUS : 0));
    ck_assert_uint_eq(sim_alarm(world->fixture.sim), KERNEL_NEVER);
}

static void move(struct world *world)
{
    struct slot *slot = &world->slots[below(world, SLOTS)];
    unsigned choice = below(world, 20);

    if (choice == 0 && !world->calm) {
        disturb(world);
    } else if (choice < 7) {
        fixture_wait_ms(&world->fixture, below(world, 3) ? below(world, 30) : below(world, 1500));
    } else if (!slot->open) {
        /* A MIPS group is opened anew when the counter of its unwanted leader is needed. */
        for (struct slot *other = world->slots; other < world->slots + SLOTS; other++)
            other->shared |= world->model == SIM_MIPS74K &&
                             hardware_events(&world->fixture) > needed_events(world);
        open_slot(world, slot);
    } else if (choice < 11) {
        fixture_close(&world->fixture, &slot->session);
        slot->open = false;
    } else {
        read_slot(world, slot);
    }
    note_conditions(world);
}

static void populate(struct world *world)
{
    struct kernel *sim = world->fixture.sim;

    world->process = sim_spawn_process(sim, (struct sim_process){0});
    sim_create_cgroup(sim, "outer/inner", 0);
    sim_set_load(sim, SIM_ALL_CPUS, STEADY);
    sim_add_load(
        sim, 0,
        &(struct sim_load){
            .shape = SIM_PERIODIC, .period_ns = 23 * NS_PER_MS, .duty = 0.7, .cgroup = "outer"});
    sim_add_load(sim, 0,
                 &(struct sim_load){.shape = SIM_PERIODIC,
                                    .period_ns = 9 * NS_PER_MS,
                                    .duty = 0.5,
                                    .cgroup = "outer/inner",
                                    .thread = world->process});
    fixture_wait_ms(&world->fixture, 100);
    world->warm = kernel_now(sim);
    fixture_wait_ms(&world->fixture, 3000);
}

START_TEST(random_use_keeps_the_promises)
{
    struct world world = {
        .random = {(uint64_t)_i},
        .model = models[(size_t)_i / 2 % ARRAY_LENGTH(models)],
        .calm = _i % 2 && _i < SEEDS,
    };

    world.fixture = fixture_new((struct sim_machine){
        .model = world.model, .cpus = "0-1", .seed = (uint64_t)_i, .attribution = _i >= SEEDS});
    populate(&world);
    for (unsigned i = 0; i < MOVES; i++)
        move(&world);
    for (struct slot *slot = world.slots; slot < world.slots + SLOTS; slot++)
        if (slot->open)
            fixture_close(&world.fixture, &slot->session);
    ck_assert_uint_eq(kernel_handle_count(world.fixture.sim), 0);
    fixture_wait_ms(&world.fixture, 3000);
    ck_assert_uint_eq(sim_alarm(world.fixture.sim), KERNEL_NEVER);
    fixture_free(&world.fixture);
}
END_TEST

void add_promise_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_use_keeps_the_promises, 0, SEEDS + ATTRIBUTED_SEEDS);
}
