/* Bad files, and what is said about them. */
#include "tests/unit/config/parts.h"
#include "tests/unit/config/sample.h"

#define SESSION "[session s]\nevents = e\n"
#define BYTES(literal) literal, sizeof(literal) - 1

static const struct {
    const char *bytes;
    size_t length;
    unsigned line;
    const char *words;
} mistakes[] = {
    {BYTES("\n[sesion s]\nevents = e"), 2, "section \"sesion\" (did you mean \"session\"?)"},
    {BYTES("[deamon]"), 1, "did you mean \"daemon\"?"},
    {BYTES("[global]"), 1, "\"global\"; there are [daemon], [session NAME]"},
    {BYTES("[]"), 1, "unknown section"},
    {BYTES("[session s\nevents = e"), 1, "lacks its closing ]"},
    {BYTES("[session s] events = e"), 1, "\"events = e\" follows"},
    {BYTES("[session]\nevents = e"), 1, "write [session NAME]"},
    {BYTES("[daemon main]"), 1, "takes no name"},
    {BYTES("[session my web]\nevents = e"), 1, "\"my web\" cannot name a session"},
    {BYTES("[metric a/b]\nexpr = 1"), 1, "cannot name a metric"},
    {BYTES("[session s]\n\n[session t]\nevents = e"), 1, "[session s] has no \"events\""},
    {BYTES(SESSION "[session t]\ncpus = 0"), 3, "[session t] has no \"events\""},
    {BYTES("[category c]"), 1, "has no \"events\""},
    {BYTES("[metric m]\n# expr = 1"), 1, "has no \"expr\""},
    {BYTES(SESSION "[Session S]\nevents = f"), 3, "[session s] is already on line 1"},
    {BYTES("[daemon]\n[daemon]"), 2, "[daemon] is already on line 1"},
    {BYTES("[category c]\nevents = e\n[metric c]\nexpr = 1"), 3, "[category c] is already"},
    {BYTES("events = e"), 1, "before any section"},
    {BYTES("[session s]\nevent = e"), 2, "key \"event\" (did you mean \"events\"?)"},
    {BYTES(SESSION "   cgroups = a"), 3, "did you mean \"cgroup\"?"},
    {BYTES("[daemon]\nsocket-group = a"), 2, "did you mean \"socket_group\"?"},
    {BYTES(SESSION "interval = 1"), 3, "\"interval\"; a [session] section takes: events, cgroup"},
    {BYTES("[metric m]\nevents = e"), 2, "takes: expr"},
    {BYTES(SESSION "EVENTS = f"), 3, "\"events\" is already set on line 2"},
    {BYTES(SESSION "f"), 3, "\"f\" is neither"},
    {BYTES(SESSION "= f"), 3, "is neither"},
    {BYTES("// note"), 1, "begin it with #"},
    {BYTES("[session s]\nevents =\ncpus = 0"), 2, "\"events\" has no value"},
    {BYTES("[daemon]\nsocket_group = \"\" # none"), 2, "has no value"},
    {BYTES("[session s]\nevents = , ,"), 2, "the list is empty"},
    {BYTES("[session s]\nevents = a,\n cpu/event=1,\n umask=2/"), 3, "lacks its closing /"},
    {BYTES(SESSION "cpus = 3-1"), 3, "runs backwards"},
    {BYTES(SESSION "cpus = 0 1"), 3, "separated by commas"},
    {BYTES(SESSION "pinned = maybe"), 3, "write yes or no"},
    {BYTES(SESSION "cgroup = a,\n b c"), 4, "\"b c\", a comma is missing"},
    {BYTES(SESSION "cgroup = a;b"), 3, "a comma is missing"},
    {BYTES(SESSION "cgroup = a#note"), 3, "put quotes around"},
    {BYTES(SESSION "cgroup = \"a, b\""), 3, "quote each path"},
    {BYTES(SESSION "cgroup = \"a"), 3, "closing quote"},
    {BYTES(SESSION "cgroup = a\""), 3, "opening quote"},
    {BYTES(SESSION "cgroup = {a,b}.service"), 3, "braces"},
    {BYTES("\xff\xfe[\0d\0a\0"), 1, "UTF-16"},
    {BYTES("\xfe\xff\0[\0d\0a"), 1, "save it as UTF-8"},
    {BYTES(SESSION "# a\0\0\0"), 3, "NUL byte"},
    {BYTES(SESSION "cpus = \x1b[31m0"), 3, "control character 0x1b"},
};

START_TEST(a_mistake_is_named_with_its_line)
{
    assert_refused(mistakes[_i].bytes, mistakes[_i].length, mistakes[_i].line, mistakes[_i].words);
}
END_TEST

START_TEST(a_name_past_the_limit_is_refused)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "[session %0*d]\nevents = e", CONFIG_NAME_MAX + 1, 0);
    assert_refused(text.data, text.length, 1, "use up to 64");
}
END_TEST

START_TEST(a_list_past_the_limit_is_refused)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    buffer_append_text(&text, "[session s]\nevents =\n");
    for (int i = 0; i <= CONFIG_ITEMS_MAX; i++)
        buffer_append_text(&text, " e\n");
    assert_refused(text.data, text.length, CONFIG_ITEMS_MAX + 3, "more than 1024 items");
}
END_TEST

START_TEST(a_section_past_the_limit_is_refused)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    for (int i = 0; i <= CONFIG_SECTIONS_MAX; i++)
        buffer_printf(&text, "[session s%d]\nevents = e\n", i);
    assert_refused(text.data, text.length, 2 * CONFIG_SECTIONS_MAX + 1, "more than 1024 sections");
}
END_TEST

void add_mistake_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_mistake_is_named_with_its_line, 0, ARRAY_LENGTH(mistakes));
    tcase_add_test(tests, a_name_past_the_limit_is_refused);
    tcase_add_test(tests, a_list_past_the_limit_is_refused);
    tcase_add_test(tests, a_section_past_the_limit_is_refused);
}
