#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/log.h"
#include "tests/unit/rpc/parts.h"

static void expect_log(void (*write_log)(void), const char *expected)
{
    FILE *file = tmpfile();
    int saved = dup(STDERR_FILENO);
    char text[1024] = "";

    ck_assert_ptr_nonnull(file);
    dup2(fileno(file), STDERR_FILENO);
    write_log();
    dup2(saved, STDERR_FILENO);
    close(saved);
    ck_assert_int_gt(pread(fileno(file), text, sizeof(text) - 1, 0), 0);
    fclose(file);
    ck_assert_str_eq(text, expected);
}

static void log_forgery(void)
{
    log_line("no %s", "caf\xc3\xa9\npmud: reloaded\x1b[2J\xc2\x9b\xff");
}

START_TEST(text_cannot_forge_a_line_or_reach_a_terminal)
{
    expect_log(log_forgery, "pmud: no caf\xc3\xa9\\x0apmud: reloaded\\x1b[2J\\xc2\\x9b\\xff\n");
}
END_TEST

static void log_flood(void)
{
    struct log_limit limit = {0};

    for (uint64_t second = 0; second <= LOG_WINDOW_S; second++)
        log_limited(&limit, second * NS_PER_S, "%d", (int)second);
}

START_TEST(a_flood_is_cut_short_and_counted)
{
    CLEANUP(buffer_free) struct buffer expected = {0};

    for (int line = 0; line < LOG_BURST; line++)
        buffer_printf(&expected, "pmud: %d\n", line);
    buffer_append_text(&expected, "pmud: left out 50 more messages about clients\npmud: 60\n");
    expect_log(log_flood, expected.data);
}
END_TEST

void add_log_tests(TCase *tests)
{
    tcase_add_test(tests, text_cannot_forge_a_line_or_reach_a_terminal);
    tcase_add_test(tests, a_flood_is_cut_short_and_counted);
}
