/* The MIPS 74K, whose even and odd counters have different events. */
#include "daemon/arch/backend.h"

enum {
    INSTRUCTIONS = 0x01,
    CONDITIONAL_BRANCHES = 0x27,
    ODD_BIT = 0x80,
    EVEN_COUNTERS = 0x5,
    ODD_COUNTERS = 0xa,
};

static const char *constrain(const struct core_type *core, uint64_t config,
                             struct encoding *encoding)
{
    uint64_t number = config & ~(uint64_t)ODD_BIT;

    /* Cycles and instructions are the same on both kinds. */
    if (number <= INSTRUCTIONS) {
        encoding->identity.config = number;
        return NULL;
    }
    encoding->counters = config & ODD_BIT ? ODD_COUNTERS : EVEN_COUNTERS;
    if (!model_find_config(core->model, config))
        return "the 74K has no event with this code, though its driver would accept it; "
               "`pmuctl list` shows those that it has";
    return NULL;
}

const struct backend backend_mips74k = {
    .family = "mips74k",
    .constrain = constrain,
    .knows_constraints = true,
    .assigns_in_order = true,
    .filler = INSTRUCTIONS,
    .config_bits = 0xff,
    .limited = (const struct counter_class[]){{EVEN_COUNTERS, CONDITIONAL_BRANCHES},
                                              {ODD_COUNTERS, CONDITIONAL_BRANCHES | ODD_BIT},
                                              {0}},
    .lacks_guest_mode = true,
};
