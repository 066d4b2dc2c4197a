#include "tests/sim/kernel/tests/support.h"

void free_sim(struct kernel **sim)
{
    kernel_free(*sim);
}

kernel_handle open_member(struct kernel *sim, struct event_code code, int cpu, kernel_handle leader)
{
    return kernel_event_open(
        sim, &(struct kernel_event_request){
                 .code = code, .cpu = cpu, .cgroup = KERNEL_NO_HANDLE, .leader = leader});
}

kernel_handle open_alone(struct kernel *sim, struct event_code code, int cpu)
{
    return open_member(sim, code, cpu, KERNEL_NO_HANDLE);
}

kernel_handle open_on_thread(struct kernel *sim, struct event_code code, pid_t thread)
{
    return kernel_event_open(sim, &(struct kernel_event_request){.code = code,
                                                                 .cpu = -1,
                                                                 .thread = thread,
                                                                 .cgroup = KERNEL_NO_HANDLE,
                                                                 .leader = KERNEL_NO_HANDLE});
}

struct kernel_group_values read_values(struct kernel *sim, kernel_handle event)
{
    struct kernel_group_values values;

    ck_assert_int_ge(event, 0);
    ck_assert_int_eq(kernel_event_read(sim, event, &values), 0);
    return values;
}

double read_count(struct kernel *sim, kernel_handle event)
{
    return (double)read_values(sim, event).values[0];
}

void assert_true_count(struct kernel *sim, kernel_handle event, struct event_code code,
                       struct sim_scope scope)
{
    ck_assert_double_gt(read_count(sim, event), 0);
    ck_assert_double_eq(read_count(sim, event), sim_truth(sim, code, scope));
}

Suite *test_suite(void)
{
    TCase *tests;
    Suite *suite = suite_with_case("simulator", &tests);

    add_load_tests(tests);
    add_machine_tests(tests);
    add_work_tests(tests);
    return suite;
}
