#include "daemon/rpc/memo.h"

#define ID_DIGITS_MAX 20

static bool is_counter(struct span id)
{
    if (id.length == 0 || id.length > ID_DIGITS_MAX || (id.length > 1 && *id.text == '0'))
        return false;
    for (size_t i = 0; i < id.length; i++)
        if (id.text[i] < '0' || id.text[i] > '9')
            return false;
    return true;
}

static bool matches(const struct memo_slot *slot, struct span text, struct span *id)
{
    size_t around = slot->head_length + slot->tail_length;

    if (!slot->tree || text.length <= around)
        return false;
    *id = (struct span){text.text + slot->head_length, text.length - around};
    return is_counter(*id) && memcmp(text.text, slot->text, slot->head_length) == 0 &&
           memcmp(id->text + id->length, slot->text + slot->head_length, slot->tail_length) == 0;
}

static const struct memo_slot *recall(const struct memo *memo, struct span text, struct span *id)
{
    for (size_t i = 0; memo && i < MEMO_SLOTS; i++)
        if (matches(&memo->slots[i], text, id))
            return &memo->slots[i];
    return NULL;
}

static void remember(struct memo *memo, const struct request *request, struct span text)
{
    struct memo_slot *slot = &memo->slots[memo->next++ % MEMO_SLOTS];

    json_decref(slot->tree);
    slot->tree = json_incref(request->tree);
    slot->method = request->method;
    slot->params = request->params;
    slot->head_length = (size_t)(request->id.text - text.text);
    slot->tail_length = text.length - slot->head_length - request->id.length;
    memcpy(slot->text, text.text, slot->head_length);
    memcpy(slot->text + slot->head_length, request->id.text + request->id.length,
           slot->tail_length);
}

void memo_parse(struct memo *memo, struct request *request, struct span text)
{
    const struct memo_slot *slot = recall(memo, text, &request->id);

    if (slot) {
        request->tree = json_incref(slot->tree);
        request->method = slot->method;
        request->params = slot->params;
        return;
    }
    request_parse(request, text);
    if (memo && request->method && text.length <= MEMO_TEXT_MAX && is_counter(request->id))
        remember(memo, request, text);
}

bool memo_check(const struct memo *memo, struct request *request, struct span text)
{
    struct span id;

    return recall(memo, text, &id) || request_check(request, text);
}

void memo_clear(struct memo *memo)
{
    for (size_t i = 0; i < MEMO_SLOTS; i++)
        json_decref(memo->slots[i].tree);
    *memo = (struct memo){0};
}
