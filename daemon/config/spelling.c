#include "daemon/config/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The few known words differ so much that shared letters, in any order, tell them apart. */
static size_t shared_letters(const char *written, const char *known)
{
    unsigned char unused[256] = {0};
    size_t shared = 0;

    for (; *known; known++)
        unused[(unsigned char)*known]++;
    for (; *written; written++) {
        unsigned char *left = &unused[tolower((unsigned char)*written)];

        if (*left) {
            --*left;
            shared++;
        }
    }
    return shared;
}

void spelling_consider(struct spelling *spelling, const char *known)
{
    size_t likeness = 200 * shared_letters(spelling->written, known) /
                      (strlen(spelling->written) + strlen(known));

    if (likeness < 70 || likeness <= spelling->likeness)
        return;
    spelling->likeness = likeness;
    snprintf(spelling->hint, sizeof(spelling->hint), " (did you mean \"%s\"?)", known);
}
