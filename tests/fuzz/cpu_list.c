#include "base/cpuset.h"
#include "tests/fuzz/fuzz.h"

static void require_round_trip(const struct cpuset *set)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct cpuset again;
    struct error error;

    cpuset_format(set, &text);
    REQUIRE(cpuset_parse(&again, buffer_text(&text), &error));
    REQUIRE(memcmp(set, &again, sizeof(again)) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct error error = {0};
    struct cpuset set;

    if (cpuset_parse(&set, text, &error)) {
        REQUIRE((cpuset_count(&set) > 0) == (strpbrk(text, "0123456789") != NULL));
        require_round_trip(&set);
    } else {
        require_refusal(&error);
    }
    free(text);
    return 0;
}
