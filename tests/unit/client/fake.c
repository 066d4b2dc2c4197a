#include "tests/unit/client/fake.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void fake_start(struct fake *fake)
{
    *fake = (struct fake){.folder = "/tmp/pmud-fake-XXXXXX", .peer = -1};
    ck_assert(mkdtemp(fake->folder));
    snprintf(fake->path, sizeof(fake->path), "%s/socket", fake->folder);
    fake_listen(fake);
}

void fake_listen(struct fake *fake)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    memcpy(address.sun_path, fake->path, sizeof(fake->path));
    unlink(fake->path);
    fake->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(fake->listener, (struct sockaddr *)&address, sizeof(address)) == 0);
    ck_assert(listen(fake->listener, 1) == 0);
}

void fake_accept(struct fake *fake)
{
    close(fake->peer);
    fake->peer = accept4(fake->listener, NULL, NULL, SOCK_CLOEXEC);
    ck_assert(fake->peer >= 0);
}

void fake_die(struct fake *fake)
{
    close(fake->peer);
    close(fake->listener);
    fake->peer = fake->listener = -1;
}

void fake_stop(struct fake *fake)
{
    fake_die(fake);
    unlink(fake->path);
    ck_assert(rmdir(fake->folder) == 0);
}

char *requote(const char *text)
{
    char *copy = strdup(text);

    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

void fake_say(struct fake *fake, const char *format, ...)
{
    CLEANUP(free_pointer) char *script = NULL;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&script, format, arguments);
    va_end(arguments);

    char *text = requote(script);
    ssize_t sent = send(fake->peer, text, (size_t)length, MSG_NOSIGNAL);

    free(text);
    ck_assert_int_eq(sent, length);
}

void fake_result(struct fake *fake, int id, const char *result)
{
    fake_say(fake, "{'jsonrpc':'2.0','id':%d,'result':%s}\n", id, result);
}

const char *fake_hear(struct fake *fake)
{
    size_t length = 0;
    char byte = 0;

    while (read(fake->peer, &byte, 1) == 1 && byte != '\n') {
        if (length + 1 < sizeof(fake->heard))
            fake->heard[length++] = (char)(byte == '"' ? '\'' : byte);
    }
    ck_assert_msg(byte == '\n', "the client hung up");
    fake->heard[length] = '\0';
    return fake->heard;
}
