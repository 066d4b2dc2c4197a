/* The terminal and the keys. */
#include <curses.h>
#include <langinfo.h>
#include <unistd.h>

#include "client/pmuctl/target.h"
#include "client/pmuctl/text.h"
#include "client/pmuctl/top/picture.h"
#include "client/pmuctl/top/source.h"
#include "client/pmuctl/watch.h"

#define DEFAULT_INTERVAL_MS 1000
/* The first counts come sooner, so that the screen is not empty for long. */
#define FIRST_INTERVAL_MS 250
#define ESCAPE_DELAY_MS 50
#define ESCAPE '\x1b'
#define DELETE '\x7f'

struct top {
    struct source source;
    struct board board;
    struct watch watch;
    struct buffer subject;
};

static void draw_line(int row, const char *line, size_t width, attr_t style)
{
    mvaddnstr(row, 0, line, (int)text_fit(line, width));
    mvchgat(row, 0, -1, style, 0, NULL);
}

static void draw(struct top *top)
{
    const struct opened_cgroup *opened = source_opened(&top->source);
    CLEANUP(buffer_free) struct buffer subject = {0};
    struct picture picture = {.width = (size_t)COLS,
                              .height = (size_t)LINES,
                              .unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
                              .can_go_back = opened != NULL};

    if (opened)
        buffer_printf(&subject, "%s of %s", opened->by == PMUD_BY_CGROUP ? "children" : "processes",
                      opened->path);
    picture_draw(&picture, &top->board, buffer_text(opened ? &subject : &top->subject));
    erase();

    char *rest = picture.text.data;

    for (int row = 0; rest && row < LINES; row++) {
        attr_t style = A_NORMAL;

        if (row == 0)
            style = A_BOLD;
        else if ((size_t)row == picture.heading_line)
            style = A_REVERSE;
        else if ((size_t)row == picture.cursor_line)
            style = A_BOLD | A_UNDERLINE;
        draw_line(row, strsep(&rest, "\n"), picture.width, style);
    }
    refresh();
    buffer_free(&picture.text);
}

static void say(struct board *board, const char *message)
{
    buffer_truncate(&board->message, 0);
    buffer_append_text(&board->message, message);
}

/* After a failure the old numbers leave the screen, so that nobody takes them for live ones. */
static void update(struct top *top)
{
    struct pmud_error error;
    struct pmud_reading *reading = source_read(&top->source, &error);

    say(&top->board, reading ? "" : error.message);
    if (!board_show(&top->board, reading)) {
        board_show(&top->board, NULL);
        say(&top->board, "out of memory");
    }
}

/* The first span of a session is too short to show, and that of a standing one too long. */
static void begin_view(struct top *top)
{
    pmud_reading_free(source_read(&top->source, &(struct pmud_error){0}));
    napms(FIRST_INTERVAL_MS);
    update(top);
}

static void open_selected(struct top *top, enum pmud_by by)
{
    const char *path = board_selected(&top->board);
    struct pmud_error error;

    if (!path) {
        say(&top->board, "only a cgroup can be opened; try --by cgroup");
    } else if (!source_open_cgroup(&top->source, path, by, &error)) {
        say(&top->board, error.message);
    } else {
        board_select(&top->board, "");
        begin_view(top);
    }
}

static void go_back(struct top *top)
{
    if (!source_opened(&top->source))
        return;
    board_select(&top->board, source_opened(&top->source)->path);
    source_go_back(&top->source);
    begin_view(top);
}

static ptrdiff_t scroll_distance(const struct board *board, int key)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_PPAGE:
        return -(ptrdiff_t)board->page;
    case KEY_NPAGE:
    case ' ':
        return (ptrdiff_t)board->page;
    case KEY_HOME:
        return -(ptrdiff_t)board->row_count;
    case KEY_END:
        return (ptrdiff_t)board->row_count;
    default:
        return 0;
    }
}

/* Returns false for the key that quits. */
static bool take_keys(struct top *top)
{
    for (int key; (key = getch()) != ERR;) {
        if (key == 'q' || key == 'Q')
            return false;
        if (key == KEY_LEFT || key == '<' || key == KEY_RIGHT || key == '>')
            board_step_sort(&top->board, key == KEY_RIGHT || key == '>');
        else if (key == '\n' || key == KEY_ENTER)
            open_selected(top, PMUD_BY_CGROUP);
        else if (key == 'p')
            open_selected(top, PMUD_BY_PROCESS);
        else if (key == ESCAPE || key == KEY_BACKSPACE || key == DELETE)
            go_back(top);
        else if (key == 'r')
            board_reverse(&top->board);
        else if (key == 'b' && source_regroup(&top->source))
            update(top);
        else if (key == 'b')
            say(&top->board, "only rows of CPUs can be regrouped");
        else if (key == ('L' & 0x1f))
            clearok(curscr, TRUE);
        else
            board_scroll(&top->board, scroll_distance(&top->board, key));
    }
    return true;
}

static bool run_screen(struct top *top)
{
    SCREEN *screen = newterm(NULL, stdout, stdin);

    if (!screen)
        return COMPLAIN("this terminal's type is unknown; set TERM, for example to xterm");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    /* A resize comes as a key too, also one that happened during a read. */
    for (enum wake wake = WAKE_INPUT; wake != WAKE_END && take_keys(top);) {
        draw(top);
        wake = watch_next(&top->watch);
        if (wake == WAKE_TICK)
            update(top);
    }
    endwin();
    delscreen(screen);
    return true;
}

static bool start_source(struct top *top, struct context *context)
{
    const char *sort = context->options.sort;
    struct pmud_reading *first = source_start(&top->source, context);
    bool started = first && (!sort || board_can_sort(first, sort) ||
                             COMPLAIN("cannot sort by '%s', which is not counted here; give --sort "
                                      "one of the events or metrics, or 'key'",
                                      sort));

    pmud_reading_free(first);
    top->board.names.kubelet_logs = context->options.kubelet_logs;
    if (started)
        top->board.requested = source_requested(&top->source);
    buffer_append_text(&top->board.sort_name, sort ? sort : "");
    say(&top->board, "counting...");
    if (context->options.word_count)
        buffer_printf(&top->subject, "session '%s'", context->options.words[0]);
    else
        target_describe(&context->options, &top->subject);
    return started;
}

static bool start_watch(struct watch *watch, const struct options *options)
{
    unsigned interval_ms = options->interval_ms ? options->interval_ms : DEFAULT_INTERVAL_MS;

    watch_input(watch);
    return watch_signals(watch, NULL) && watch_tasks(watch, options) &&
           watch_timer(watch, interval_ms < FIRST_INTERVAL_MS ? interval_ms : FIRST_INTERVAL_MS,
                       interval_ms);
}

static bool check_usage(const struct options *options)
{
    if (options->word_count &&
        (options->events.count || options->pinned || target_is_named(options)))
        return COMPLAIN("session '%s' has its own events and target; leave out either its name, or "
                        "-e, -a, -C, -p, -G and --pinned",
                        options->words[0]);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return COMPLAIN(
            "top needs a terminal; for a file or a pipe, use 'pmuctl stat -I 1000 --by cpu'");
    return true;
}

int command_top(struct context *context)
{
    struct top top = {.watch = WATCH_NOTHING};

    if (!target_check(&context->options) || !check_usage(&context->options))
        return EXIT_USAGE;

    bool succeeded = start_source(&top, context) && start_watch(&top.watch, &context->options) &&
                     run_screen(&top);

    watch_free(&top.watch);
    source_free(&top.source);
    board_free(&top.board);
    buffer_free(&top.subject);
    return exit_status(succeeded);
}
