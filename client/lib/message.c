#include "client/lib/message.h"

#include <langinfo.h>
#include <locale.h>
#include <math.h>

json_t *message_load(struct span text, json_error_t *problem)
{
    /* Without duplicates, an object's members come in the same order in the tree as in the text. */
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;

    /*
     * jansson allows for the program's decimal point, but aborts on one of several bytes, such as
     * Pashto's. Other locales stay as they are, since it asks localeconv(), which threads share.
     */
    if (strlen(nl_langinfo(RADIXCHAR)) == 1)
        return json_loadb(text.text, text.length, flags, problem);

    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(c_locale);
    json_t *json = json_loadb(text.text, text.length, flags, problem);

    uselocale(previous);
    freelocale(c_locale);
    return json;
}

bool message_parse(struct message *message, struct span text, struct pmud_error *error)
{
    json_error_t problem;

    *message = (struct message){message_load(text, &problem), span_trim(text)};
    if (message->json)
        return true;
    /* jansson gives no words for a failed allocation. */
    if (!problem.text[0])
        return FAILURE_MEMORY(error);
    return FAILURE_PROTOCOL(error, "text that is not JSON, or a value out of its range");
}

void message_free(struct message *message)
{
    json_decref(message->json);
    *message = (struct message){0};
}

struct message message_member(struct message object, const char *name)
{
    struct message member = {.json = json_object_get(object.json, name)};

    if (member.json)
        member.text = json_scan_member(object.text, name);
    if (!member.text.length)
        return (struct message){0};
    return member;
}

const char *message_string(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

double message_number(const json_t *number)
{
    return json_is_number(number) ? json_number_value(number) : NAN;
}

char **message_item_texts(struct message array)
{
    size_t count = json_array_size(array.json);
    /* Each text's NUL takes the place of a comma or a bracket. */
    char **texts = malloc(count * sizeof(*texts) + array.text.length + 1);

    if (!texts || !count)
        return texts;

    char *next = (char *)(texts + count);
    struct span rest = json_scan_inside(array.text);

    for (size_t i = 0; i < count; i++) {
        struct span item = json_scan_next(&rest).value;

        texts[i] = next;
        next = mempcpy(next, item.text, item.length);
        *next++ = '\0';
    }
    return texts;
}
