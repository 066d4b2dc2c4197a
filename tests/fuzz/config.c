#include "daemon/config/config.h"
#include "tests/fuzz/fuzz.h"

static void require_sound_list(const struct config_list *list, unsigned first_line)
{
    REQUIRE(list->count <= CONFIG_ITEMS_MAX);
    for (size_t i = 0; i < list->count; i++) {
        REQUIRE(*list->items[i] && !strpbrk(list->items[i], "\r\n\x1b"));
        REQUIRE(list->lines[i] >= (i ? list->lines[i - 1] : first_line));
    }
}

static void require_sound(const struct config *config)
{
    for (size_t i = 0; i < config->session_count; i++) {
        const struct config_session *session = &config->sessions[i];

        REQUIRE(*session->name && session->events.count > 0);
        REQUIRE(!session->cpus || cpuset_count(session->cpus) > 0);
        require_sound_list(&session->events, session->line + 1);
        require_sound_list(&session->cgroups, session->line + 1);
    }
    for (size_t i = 0; i < config->definition_count; i++) {
        const struct config_definition *definition = &config->definitions[i];

        REQUIRE(*definition->name && (definition->events.count > 0) == !definition->expression);
        require_sound_list(&definition->events, definition->line);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error = {0};
    struct config *config = config_parse("f", (const char *)data, size, &error);

    if (config) {
        require_sound(config);
    } else {
        require_refusal(&error);
        REQUIRE(strncmp(error.message, "f:", 2) == 0 && strtol(error.message + 2, NULL, 10) > 0);
        REQUIRE(!strpbrk(error.message, "\r\n\x1b"));
    }
    config_free(config);
    return 0;
}
