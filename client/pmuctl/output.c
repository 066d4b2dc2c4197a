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

static const char *remedy_for(int errnum)
{
    if (errnum == EPIPE)
        return "its reader has gone, so the results are incomplete";
    if (errnum == EBADF)
        return "it is not open for writing";
    return "make room there, or send the results elsewhere";
}

static bool report_write_error(const struct output *output)
{
    return COMPLAIN("cannot write to %s: %s; %s", output->name, strerror(errno), remedy_for(errno));
}

bool output_to_descriptor(struct output *output, int fd, const char *name)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    if (copy < 0)
        return COMPLAIN("cannot write to descriptor %d: %s; open it first, as with %d>FILE", fd,
                        strerror(errno), fd);
    output->fd = copy;
    output->name = name;
    return true;
}

/* The descriptor that a path stands for, or -1. */
static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};

    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++) {
        char *end;

        if (strncmp(path, folders[i], strlen(folders[i])) != 0)
            continue;

        long fd = strtol(path + strlen(folders[i]), &end, 10);

        if (!*end && fd > 0 && fd <= INT_MAX)
            return (int)fd;
    }
    return -1;
}

bool output_to_file(struct output *output, const char *path, enum output_mode mode)
{
    int fd = descriptor_named(path);

    /* Opened anew, the file behind it would be emptied, or written at an offset of its own. */
    if (fd >= 0)
        return output_to_descriptor(output, fd, path);
    fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (mode == OUTPUT_APPEND ? O_APPEND : O_TRUNC),
              0666);
    if (fd < 0)
        return COMPLAIN("cannot create %s: %s; give -o a file that you may write", path,
                        strerror(errno));
    output->fd = fd;
    output->name = path;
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
    bool written = true;

    if (text->failed)
        written = COMPLAIN("out of memory");
    else if (!write_all(output, text->data, text->length))
        written = report_write_error(output);
    buffer_truncate(text, 0);
    return written;
}

bool output_close(struct output *output)
{
    bool written = output_flush(output);

    buffer_free(&output->text);
    /* A network file system reports a full disk only now. */
    if (written && close(output->fd) < 0)
        return report_write_error(output);
    return written;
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
    if (safe.failed)
        output->text.failed = true;
    buffer_append_text(&output->text, label);
    text_append_wrapped(&output->text, buffer_text(&safe), strlen(label), output_width(output));
    buffer_append_text(&output->text, "\n");
}

void output_begin_fresh_line(struct output *output)
{
    if (isatty(output->fd))
        buffer_append_text(&output->text, "\n");
}
