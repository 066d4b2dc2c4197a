#include "daemon/service/systemd.h"

bool systemd_take_socket(int *socket, struct error *error)
{
    (void)error;
    *socket = -1;
    return true;
}

void systemd_notify(const char *state)
{
    (void)state;
}
