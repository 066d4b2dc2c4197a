/* The commands of docs/recipes.md, on the machine whose output it shows. */
#include <stdio.h>

#include "tests/e2e/client/shell.h"

#define NOISY "Find a noisy neighbour"
#define SLOW "Find why a program is slow"

static void simulate(struct shell *shell)
{
    shell_simulate(shell,
                   E2E_ARGV("pmud-sim", "--socket", "pmud.sock", "--model", "sapphirerapids",
                            "--load", "idle", "--cgroup", "system.slice/backup.service=memory",
                            "--cgroup", "system.slice/db.service", "--process", "4242=memory"));
}

/* Runs a recipe's block of commands as it is written, except that `sleep` is cut short. */
static const char *run_block(struct shell *shell, const char *heading, int block)
{
    char script[256];

    snprintf(
        script, sizeof(script),
        "\"$PMUD_SOURCE/tests/support/recipe\" '%s' %d | sed 's/sleep 5$/sleep 2/' | sh -e 2>&1",
        heading, block);
    return shell_run(shell, 0, script);
}

START_TEST(the_noisy_neighbour_has_the_most_misses)
{
    SHELL(shell, NULL);
    simulate(&shell);

    const char *text = run_block(&shell, NOISY, 1);

    assert_matches(text, "^EVENT .*\n"
                         "[^ ]+l3_miss +system.slice/backup.service .* [3-5]\\.[0-9]+M/s +exact\n"
                         "[^ ]+l3_miss +system.slice/db.service .* [3-5][0-9]{2}k/s +exact$");
    assert_matches(text, "^llc-mpki +system.slice/backup.service +(39|40)\\.");
    assert_matches(text, "^llc-mpki +system.slice/db.service +1\\.[45]");
    assert_matches(text, "^ipc +system.slice/backup.service +0\\.5");
}
END_TEST

START_TEST(the_slow_program_waits_for_memory)
{
    SHELL(shell, NULL);
    simulate(&shell);

    const char *text = run_block(&shell, SLOW, 1);

    assert_matches(text, "^largest: topdown-backend: 8[123]% .*\n"
                         "next: count -e topdown-l2,llc-mpki,cache ");
    text = run_block(&shell, SLOW, 2);
    assert_matches(text, "^largest: topdown-backend, and within it topdown-memory: ");
    assert_matches(text, "^llc-mpki +[34][0-9]\\.");
}
END_TEST

void add_recipe_tests(TCase *tests)
{
    tcase_add_test(tests, the_noisy_neighbour_has_the_most_misses);
    tcase_add_test(tests, the_slow_program_waits_for_memory);
}
