#include "client/pmuctl/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "client/pmuctl/child.h"
#include "client/pmuctl/text.h"

#define STUCK_MS 1000

static bool report_write_error(const struct output *output)
{
    const char *remedy = errno == EPIPE   ? "its reader has gone, so the results are incomplete"
                         : errno == EBADF ? "it is not open for writing"
                                          : "make room there, or send the results elsewhere";

    return COMPLAIN("cannot write to %s: %s; %s", output->path ? output->path : "standard output",
                    strerror(errno), remedy);
}

bool output_redirect(struct output *output, const char *path)
{
    if (strcmp(path, "-") == 0)
        return true;

    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

    if (fd < 0)
        return COMPLAIN("cannot create %s: %s; give -o a file that you may write", path,
                        strerror(errno));
    output->fd = fd;
    output->path = path;
    return true;
}

/* Signals are held back during a run, but a stuck reader must not make pmuctl unkillable. */
static void obey_signals(const struct output *output)
{
    sigset_t ending;
    siginfo_t info;

    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    if (sigtimedwait(&ending, &info, &(struct timespec){0}) < 0)
        return;
    if (output->child)
        child_pass_signal(output->child, info.si_signo, info.si_code);
    sigprocmask(SIG_UNBLOCK, &ending, NULL);
    raise(info.si_signo);
}

static bool await_room(const struct output *output)
{
    struct pollfd room = {output->fd, POLLOUT, 0};
    int ready;

    while (!(ready = poll(&room, 1, STUCK_MS)))
        obey_signals(output);
    return ready > 0 || errno == EINTR;
}

/* The command that is being counted shares the descriptor, and may have made it non-blocking. */
static bool write_all(const struct output *output, const char *bytes, size_t length)
{
    while (length > 0 && await_room(output)) {
        /* A pipe that has room takes this much without blocking. */
        ssize_t written = write(output->fd, bytes, length < PIPE_BUF ? length : PIPE_BUF);

        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno != EAGAIN) {
            return false;
        }
    }
    return length == 0;
}

bool output_flush(struct output *output)
{
    struct buffer *text = &output->text;
    bool written = text->failed
                       ? COMPLAIN("out of memory")
                       : write_all(output, text->data, text->length) || report_write_error(output);

    buffer_truncate(text, 0);
    return written;
}

bool output_close(struct output *output)
{
    bool written = output_flush(output);

    buffer_free(&output->text);
    /* A network file system reports a full disk only now. */
    return written && (close(output->fd) == 0 || report_write_error(output));
}

size_t output_width(const struct output *output)
{
    struct winsize size;

    return ioctl(output->fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void output_paragraph(struct output *output, const char *label, const char *text)
{
    CLEANUP(buffer_free) struct buffer safe = {0};

    text_append_safe(&safe, text);
    output->text.failed |= safe.failed;
    buffer_append_text(&output->text, label);
    text_append_wrapped(&output->text, buffer_text(&safe), strlen(label), output_width(output));
    buffer_append_text(&output->text, "\n");
}
