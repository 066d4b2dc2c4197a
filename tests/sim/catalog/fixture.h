/* A machine and its catalog on the simulator, without the rest of the daemon. One at a time. */
#pragma once

#include <linux/perf_event.h>

#include "daemon/catalog/catalog.h"
#include "tests/sim/kernel/sim.h"
#include "tests/support/suite.h"

#define DEVICES "/sys/bus/event_source/devices/"
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CALL_COST_NS 1000

struct fixture {
    struct kernel *sim;
    struct machine *machine;
    struct catalog *catalog;
    /* The latest of each, which lasts until the next. */
    struct selection *selection;
    struct explanation *explanation;
    struct error error;
};

extern struct fixture fixture;

/* Stops the one before. fixture_prepare() and fixture_attach() leave room to change the simulation.
 */
void fixture_start(enum sim_model model);
void fixture_prepare(struct sim_machine machine);
void fixture_attach(void);
void fixture_stop(void);

/* NULL on failure. The lists end with NULL. */
struct selection *fixture_try(const char *const *names);
struct selection *fixture_select(const char *const *names);
struct explanation *fixture_explain(const char *model, const char *const *names);

/* These select one name. */
const struct selected_event *fixture_event(const char *name);
/* Asserts that it is supported, and has one part. */
struct encoding fixture_part(const char *name);
void assert_unsupported(const char *name, const char *words);
void assert_refused(const char *name, enum error_kind kind, const char *words);
void assert_same_event(const char *const *names);
void assert_holds(const char *text, const char *words);

void add_definition_tests(TCase *tests);
void add_fault_tests(TCase *tests);
void add_machine_tests(TCase *tests);
void add_metric_tests(TCase *tests);
void add_model_tests(TCase *tests);
void add_name_tests(TCase *tests);
void add_pmu_tests(TCase *tests);
void add_portable_tests(TCase *tests);
void add_row_tests(TCase *tests);
void add_table_tests(TCase *tests);
void add_table_loading_tests(TCase *tests);
