#include "tests/bench/accuracy/witness.h"

struct e2e_session witness_open(struct guest *guest)
{
    return e2e_open(&guest->client, "{'events':['instructions','instructions:k'],'pinned':true}");
}

uint64_t witness_read(struct guest *guest, const struct e2e_session *witness)
{
    json_auto_t *reading = guest_read(guest, witness);

    assert_status(reading, "instructions", "exact");
    return (uint64_t)(E2E_INTEGER(reading, "counters", "instructions", "value") -
                      E2E_INTEGER(reading, "counters", "instructions:k", "value"));
}
