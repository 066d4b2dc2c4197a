#include "base/library.h"

#include <dlfcn.h>

bool library_open(const char *name, const struct library_function *functions, size_t count,
                  struct error *error)
{
    void *library = dlopen(name, RTLD_NOW);

    if (!library)
        return FAIL(error, ERROR_UNSUPPORTED, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        *functions[i].address = dlsym(library, functions[i].name);
        if (!*functions[i].address)
            return FAIL(error, ERROR_UNSUPPORTED, "%s lacks %s()", name, functions[i].name);
    }
    return true;
}
