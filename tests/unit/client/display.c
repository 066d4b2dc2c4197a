/* How pmuctl writes text, numbers, tables and the picture of `top`. */
#include <math.h>

#include "client/pmuctl/figure.h"
#include "client/pmuctl/table.h"
#include "client/pmuctl/text.h"
#include "client/pmuctl/top/picture.h"
#include "tests/unit/client/cases.h"

static void assert_written(void (*append)(struct buffer *, const char *), const char *text,
                           const char *expected)
{
    CLEANUP(buffer_free) struct buffer out = {0};

    append(&out, text);
    ck_assert_str_eq(buffer_text(&out), expected);
}

START_TEST(text_cannot_steer_a_terminal)
{
    const char reverses[] = {'\xe2', '\x80', '\xae', '\0'};

    assert_written(text_append_safe, "a\033[2J\r\n\x7f", "a\\x1b[2J\\x0d\\x0a\\x7f");
    assert_written(text_append_safe, "\xc2\x9b|\x9b|\xc0\x9b", "\\xc2\\x9b|\\x9b|\\xc0\\x9b");
    assert_written(text_append_safe, reverses, "\\xe2\\x80\\xae");
    assert_written(text_append_safe, "\xed\xa0\x80\xe2\x82", "\\xed\\xa0\\x80\\xe2\\x82");
    assert_written(text_append_safe, "café 日本 😀", "café 日本 😀");
    assert_written(text_append_json_line, "[\r\"\x7f\xc2\x9b😀\"]",
                   "[ \"\\u007f\\u009b\\ud83d\\ude00\"]\n");
}
END_TEST

START_TEST(text_stays_text_in_csv)
{
    assert_written(text_append_csv, "page-faults", "page-faults");
    assert_written(text_append_csv, "a,\"b\"\n", "\"a,\"\"b\"\"\\x0a\"");
    assert_written(text_append_csv, "=1+1", "'=1+1");
    assert_written(text_append_csv, "-.slice", "'-.slice");
    assert_written(text_append_csv, " @x", "\"' @x\"");
    assert_written(text_append_csv, "\t+1", "\\x09+1");
}
END_TEST

#define ASSERT_FIGURE(call, expected)                                                              \
    do {                                                                                           \
        struct figure figure = call;                                                               \
        ck_assert_str_eq(figure.text, expected);                                                   \
    } while (0)

START_TEST(figures_are_readable_and_do_not_flatter)
{
    ASSERT_FIGURE(figure_number(-123456), "-123,456");
    ASSERT_FIGURE(figure_number(1234.5), "1,234.500");
    ASSERT_FIGURE(figure_number(0.00001234), "1.234e-05");
    ASSERT_FIGURE(figure_number(2.5e19), "2.5e+19");
    ASSERT_FIGURE(figure_short(999.6), "1.00k");
    ASSERT_FIGURE(figure_short(34.56e9), "34.6G");
    ASSERT_FIGURE(figure_short(0.0004), "0.0004");
    ASSERT_FIGURE(figure_short(NAN), "");
    ASSERT_FIGURE(figure_percent(0.99999), "99.9%");
}
END_TEST

static void add_row(struct table *table, const char *name, const char *value)
{
    table_add(table, name);
    table_add(table, NULL);
    table_add(table, value);
}

START_TEST(instalments_of_a_table_line_up)
{
    static const struct table_column columns[] = {{"A", false, 0}, {"B", false, 0}, {"C", true, 3}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);
    struct output output = {.fd = -1};

    add_row(&table, "éé", "1");
    table_print(&table, &output);
    add_row(&table, "x", "22");
    table_print(&table, &output);
    add_row(&table, "\a", "3");
    table_print(&table, &output);
    ck_assert_str_eq(output.text.data, "A     C\néé    1\nx    22\nA       C\n\\x07    3\n");
    buffer_free(&output.text);
}
END_TEST

static const char services[] =
    "{'session':'s','by':'cgroup','elapsed_s':2,'keys':['a10','a9','b\\u001b[2J',"
    "'system.slice/a-name-that-goes-on-and-on-and-on-and-on-and-on-and-on.service'],'counters':{"
    "'cycles':{'status':'estimated','value':6000,'values':[2000,4000,null,0],'enabled_s':4,"
    "'running_s':2,'enabled_values':[1,1,1,1],'running_values':[0.25,0.75,0,1],"
    "'statuses':['estimated','partial','not_counted','exact']},"
    "'page-faults':{'status':'exact','value':12,'values':[8,0,0,4]},"
    "'ref':{'status':'unsupported','value':null,'reason':'no such counter'}},"
    "'metrics':{'ipc':{'status':'exact','value':1.5,'values':[1,2,null,null]}}}";

static void show_services(struct board *board, const char *first, const char *second)
{
    json_decref(board->requested);
    board->requested = json_pack("[ss]", first, second);
    ck_assert(board_show(board, reading_from(services)));
}

static char *draw(struct board *board, size_t width, size_t height)
{
    struct picture picture = {.width = width, .height = height};

    picture_draw(&picture, board, "it");
    return picture.text.data;
}

START_TEST(top_shows_rates_metrics_coverage_and_bars)
{
    CLEANUP(board_free) struct board board = {0};

    show_services(&board, "cycles", "ipc");

    CLEANUP(free_pointer) char *text = draw(&board, 120, 9);

    *strstr(text, "q quit") = '\0';
    ck_assert_str_eq(text,
                     "pmuctl top: it, rates a second over the last 2.00 s\n"
                     "ref: no such counter\n"
                     "CGROUP                                                                     "
                     "     ipc  cycles> page-faults   COVER\n"
                     "(all)                                                                      "
                     "    1.50   3.00k~        6.00   50.0%\n"
                     "a9                                                                         "
                     "    2.00   2.00k*           0   75.0% #######\n"
                     "a10                                                                        "
                     "    1.00   1.00k~        4.00   25.0% ####\n"
                     "system.slice/a-name-that-goes-on-and-on-and-on-and-on-and-on-and-on.service"
                     "       -       0         2.00  100.0%\n"
                     "b\\x1b[2J                                                                   "
                     "       -       -            0    0.0%\n"
                     "1-4 of 4  ");
}
END_TEST

static void assert_order(const struct board *board, const size_t *keys)
{
    ck_assert_uint_eq(board->row_count, 4);
    ck_assert(memcmp(board->rows, keys, 4 * sizeof(*keys)) == 0);
}

START_TEST(top_sorts_with_missing_values_last_and_keeps_the_choice)
{
    CLEANUP(board_free) struct board board = {0};

    show_services(&board, "cycles", "ipc");
    board_reverse(&board);
    assert_order(&board, (size_t[]){3, 0, 1, 2});
    board_reverse(&board);
    board_step_sort(&board, true);
    ck_assert(board_show(&board, NULL) && board_show(&board, reading_from(services)));
    assert_order(&board, (size_t[]){0, 3, 1, 2});
    board_step_sort(&board, true);
    assert_order(&board, (size_t[]){1, 0, 2, 3});
}
END_TEST

static const char *sorted_by(const struct board *board)
{
    return pmud_series_name(board->columns[board->sort].series);
}

START_TEST(top_sorts_by_the_first_thing_that_was_asked_for)
{
    CLEANUP(board_free) struct board board = {0};

    show_services(&board, "IPC", "page-faults");
    ck_assert_str_eq(sorted_by(&board), "ipc");
    show_services(&board, "ref", "page-faults");
    ck_assert_str_eq(sorted_by(&board), "page-faults");
    show_services(&board, "a-category", "ipc");
    ck_assert_str_eq(sorted_by(&board), "cycles");
}
END_TEST

START_TEST(top_gives_up_bars_and_columns_before_it_cuts_a_name)
{
    CLEANUP(board_free) struct board board = {0};

    show_services(&board, "ipc", "page-faults");

    const char *longest = pmud_reading_key(board.reading, 3);

    for (size_t width = 48; width < 120; width++) {
        CLEANUP(free_pointer) char *text = draw(&board, width, 9);
        bool whole = strstr(text, longest);

        ck_assert_int_eq(whole, width >= strlen(longest) + 20);
        ck_assert_msg(!strchr(text, '#') || (whole && strstr(text, "page-faults")), "%s", text);
    }
}
END_TEST

static void assert_fits(char *text, size_t width, size_t height)
{
    size_t lines = 0;

    for (char *line; *(line = strsep(&text, "\n")) || text; lines++) {
        bool is_prose = strstr(line, "pmuctl top") || strstr(line, "q quit");

        ck_assert_msg(is_prose || text_width(line) <= width, "too wide for %zu: %s", width, line);
    }
    ck_assert_uint_eq(lines, height);
}

/* Smaller screens are drawn too, and are cut by the terminal. */
START_TEST(top_fills_a_screen_of_any_size)
{
    CLEANUP(board_free) struct board board = {0};

    show_services(&board, "cycles", "ipc");
    for (size_t width = 1; width < 160; width++) {
        for (size_t height = 1; height < 12; height++) {
            board_step_sort(&board, false);
            board_scroll(&board, 9);

            CLEANUP(free_pointer) char *text = draw(&board, width, height);

            if (width >= 48 && height >= 4)
                assert_fits(text, width, height);
        }
    }
}
END_TEST

void add_display_tests(TCase *tests)
{
    tcase_add_test(tests, text_cannot_steer_a_terminal);
    tcase_add_test(tests, text_stays_text_in_csv);
    tcase_add_test(tests, figures_are_readable_and_do_not_flatter);
    tcase_add_test(tests, instalments_of_a_table_line_up);
    tcase_add_test(tests, top_shows_rates_metrics_coverage_and_bars);
    tcase_add_test(tests, top_sorts_with_missing_values_last_and_keeps_the_choice);
    tcase_add_test(tests, top_sorts_by_the_first_thing_that_was_asked_for);
    tcase_add_test(tests, top_gives_up_bars_and_columns_before_it_cuts_a_name);
    tcase_add_test(tests, top_fills_a_screen_of_any_size);
}
