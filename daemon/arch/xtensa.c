/* Xtensa: up to eight counters, all alike. An event is a selector and a mask of its cases. */
#include "daemon/arch/backend.h"

enum {
    KERNEL_COUNT_BIT = 0x08,
    LEVEL_BITS = 0xf0,
    SELECTOR_BITS = 0x1f00,
    CYCLES = 0x100f0,
};

#define GENERIC_INSTRUCTIONS UINT64_C(0xffff02f0)

/* The cases that a selector has, or 0 if there is no such selector. */
static uint64_t defined_cases(const struct model *model, uint64_t config)
{
    uint64_t cases = 0;

    for (const struct model_event *event = model->events; event->name; event++)
        if (!event->refusal && !((event->config ^ config) & SELECTOR_BITS))
            cases |= event->config & model->mask_bits;
    return cases;
}

static const char *constrain(const struct core_type *core, uint64_t config,
                             struct encoding *encoding)
{
    uint64_t cases = config & defined_cases(core->model, config);

    if (!cases)
        return "Xtensa has no event with this selector and mask, so it would always read 0; "
               "`pmuctl list` shows those that it has";
    /* Linux asks for instructions with all 16 bits of the mask, of which 12 mean something. */
    if (config == GENERIC_INSTRUCTIONS)
        encoding->identity.config = cases | (config & ~core->model->mask_bits);
    return NULL;
}

const struct backend backend_xtensa = {
    .family = "xtensa",
    .constrain = constrain,
    .knows_constraints = true,
    .filler = CYCLES,
    .config_bits = UINT64_C(0xffff0000) | SELECTOR_BITS | LEVEL_BITS | KERNEL_COUNT_BIT,
    .mode_refusal =
        "Linux's Xtensa driver would ignore :u or :k and count both modes; leave it out",
    .lacks_guest_mode = true,
};
