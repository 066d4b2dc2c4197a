/* Good files, as people save them. */
#include "tests/unit/config/parts.h"
#include "tests/unit/config/sample.h"

START_TEST(every_section_and_key_is_read)
{
    assert_reads_as(
        "[daemon]\nsocket_group = pmud\n\n"
        "[session basic]\nevents = basic\n\n"
        "[session Web_1.a]\nevents = ipc, cycles:u\ncgroup = system.slice/**/*.service\n"
        "cpus = 0-3,8\npinned = yes\n\n"
        "[category frontend]\nevents = L1-icache-load-misses, iTLB-load-misses\n\n"
        "[metric rate]\nexpr = {page-faults} / {context-switches}\n",
        "group=<pmud>[basic] events=<basic>"
        "[Web_1.a] events=<ipc><cycles:u> cgroup=<system.slice/**/*.service> "
        "cpus=0-3,8 pinned"
        "(frontend) events=<L1-icache-load-misses><iTLB-load-misses>"
        "(rate) expr=<{page-faults} / {context-switches}>");
}
END_TEST

static const char *const same_session[] = {
    "[session s]\nevents=a,b:u\ncpus=1",
    "[session s]\r\nevents = a, b:u\r\ncpus = 1\r\n",
    "[session s]\revents = a, b:u\rcpus = 1\r",
    "\xef\xbb\xbf[session s]\nevents = a, b:u\ncpus = 1\n",
    "# joined\n\xef\xbb\xbf[session s]\nevents = a, b:u\ncpus = 1\n",
    "  [session s]\n    events = a, b:u\n    cpus = 1\n",
    "[session s]\nevents = a, b:u\n\tcpus\t=\t1\t\n",
    "[SESSION s]\nEvents = a, b:u\nCPUS = 1\n",
    "[ session \t s ]\nevents: a, b:u\ncpus:1\n",
    "[session \"s\"]\nevents = \"a, b:u\"\ncpus = '1'\n",
    "[session s]\nevents = \"a\", 'b:u'\ncpus = \u201c1\u201d\n",
    "[session\xc2\xa0s]\nevents\xc2\xa0= a,\u00a0b:u\xe2\x80\x8b\ncpus = 1\n\f\n",
    "; caf\xe9\n[session s]# it's here\nevents = a, b:u # c, d\ncpus = 1 ; 2\n",
    "[session s] ; x\nevents = a,# \"c\n b:u\ncpus = 1\n",
    "[session s]\nevents = a b:u\ncpus = 1\n",
    "[session s]\nevents = ,a,, b:u,\ncpus = 1\n",
    "[session s]\nevents = a,\n         b:u\ncpus = 1\n",
    "[session s]\nevents = a,\nb:u\ncpus = 1\n",
    "[session s]\nevents = a\n, b:u\ncpus = 1\n",
    "[session s]\nevents =\n  a\n\n  # c\n  b:u\n  cpus = 1\n",
    "[session s]\nevents = a, \\\nb:u\ncpus = \\\n1\n",
    "[session s]\nevents = a, b\\\r\n  :u\r\ncpus = 1\npinned = OFF\n",
    "[daemon]\n[session s]\ncpus = 1\nevents = a, b:u \\",
};

START_TEST(each_way_to_save_a_file_reads_like_the_clean_one)
{
    assert_reads_as(same_session[_i], "[s] events=<a><b:u> cpus=1");
}
END_TEST

#define SESSION "[session s]\nevents = e\n"

static const struct {
    const char *text;
    const char *outline;
} values[] = {
    {"", ""},
    {"\xef\xbb\xbf\n# nothing\n", ""},
    {"[session s]\nevents = cpu/event=0x3c,umask=1/u, msr/tsc/,INSN:JX+CALLX",
     "[s] events=<cpu/event=0x3c,umask=1/u><msr/tsc/><INSN:JX+CALLX>"},
    {"[session s]\nevents = cpu/event=1, \\\n  umask=2/,\n  cpu/event=3, edge/",
     "[s] events=<cpu/event=1,umask=2/><cpu/event=3,edge/>"},
    {"[session s]\nevents = {a, /cpu/x=1,y/,\n b}:u /msr/tsc/, c",
     "[s] events=<{a,/cpu/x=1,y/,b}:u></msr/tsc/><c>"},
    {SESSION "cgroup = a/b, c/d\\x2de.slice,/,\n [fg]*/**/h:i@1.service",
     "[s] events=<e> cgroup=<a/b><c/d\\x2de.slice></><[fg]*/**/h:i@1.service>"},
    {SESSION "cgroup = \"my #1; group\" , 'b' # c", "[s] events=<e> cgroup=<my #1; group><b>"},
    {SESSION "cgroup = system.slice/\\\n   a.service",
     "[s] events=<e> cgroup=<system.slice/a.service>"},
    {SESSION "cgroup = a,\n[session t]\nevents = f", "[s] events=<e> cgroup=<a>[t] events=<f>"},
    {SESSION "cpus = 0-1,\n  4\npinned = True", "[s] events=<e> cpus=0-1,4 pinned"},
    {SESSION "cpus = All\npinned = 0", "[s] events=<e>"},
    {"[metric m]\nexpr = \"{cpu/event=1,edge/} /\n   {b}\" # per b",
     "(m) expr=<{cpu/event=1,edge/} / {b}>"},
    {"[daemon]\nsocket_group = \"domain users\"", "group=<domain users>"},
    {SESSION "[category s]\nevents = f", "[s] events=<e>(s) events=<f>"},
};

START_TEST(values_keep_their_own_punctuation)
{
    assert_reads_as(values[_i].text, values[_i].outline);
}
END_TEST

START_TEST(long_lines_and_names_are_not_cut)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "# %0500d\n[session %0*d]\nevents = ", 0, CONFIG_NAME_MAX, 7);
    for (int i = 0; i < CONFIG_ITEMS_MAX; i++)
        buffer_printf(&text, "event-%d, ", i);

    struct config *config = parse_good(text.data);

    ck_assert_uint_eq(strlen(config->sessions[0].name), CONFIG_NAME_MAX);
    ck_assert_uint_eq(config->sessions[0].events.count, CONFIG_ITEMS_MAX);
    ck_assert_str_eq(config->sessions[0].events.items[CONFIG_ITEMS_MAX - 1], "event-1023");
    config_free(config);
}
END_TEST

START_TEST(each_item_knows_its_line)
{
    struct config *config =
        parse_good("\r\n[session s]\r\nevents = a,\r\n# x\r\n\r\n  b\\\r\nb, \\\r\n"
                   "c\r\ncgroup =\r\n d\r\n[metric m]\r\n\r\nexpr = 1\r\n"
                   "[daemon]\r\nsocket_group = g");
    const struct config_session *session = &config->sessions[0];

    ck_assert_uint_eq(session->line, 2);
    ck_assert_uint_eq(session->events.lines[0], 3);
    ck_assert_uint_eq(session->events.lines[1], 6);
    ck_assert_uint_eq(session->events.lines[2], 8);
    ck_assert_uint_eq(session->cgroups.lines[0], 10);
    ck_assert_uint_eq(config->definitions[0].line, 13);
    ck_assert_uint_eq(config->socket_group_line, 15);
    config_free(config);
}
END_TEST

void add_form_tests(TCase *tests)
{
    tcase_add_test(tests, every_section_and_key_is_read);
    tcase_add_loop_test(tests, each_way_to_save_a_file_reads_like_the_clean_one, 0,
                        ARRAY_LENGTH(same_session));
    tcase_add_loop_test(tests, values_keep_their_own_punctuation, 0, ARRAY_LENGTH(values));
    tcase_add_test(tests, long_lines_and_names_are_not_cut);
    tcase_add_test(tests, each_item_knows_its_line);
}
