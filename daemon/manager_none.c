#include "daemon/manager.h"

bool manager_take_socket(int *socket, struct error *error)
{
    (void)error;
    *socket = -1;
    return true;
}

void manager_notify(const char *state)
{
    (void)state;
}
