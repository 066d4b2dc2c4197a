#include "daemon/helper/loader.h"

bool loader_is_built(void)
{
    return false;
}

void loader_run(int socket)
{
    (void)socket;
}
