#include "daemon/service/systemd.h"

#include <sys/socket.h>
#include <systemd/sd-daemon.h>

bool systemd_take_socket(int *socket, struct error *error)
{
    int count = sd_listen_fds(true);

    *socket = count ? SD_LISTEN_FDS_START : -1;
    /* Any other kind of socket would have no peer credentials to base rights on. */
    if (count == 0 || (count == 1 && sd_is_socket(*socket, AF_UNIX, SOCK_STREAM, true) > 0))
        return true;
    return FAIL(error, ERROR_INVALID,
                "the service manager must pass one listening UNIX stream socket; give the socket "
                "unit a single ListenStream= path, and Accept=no");
}

void systemd_notify(const char *state)
{
    sd_notify(false, state);
}
