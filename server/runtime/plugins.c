#include "server/runtime/plugins.h"

#include "proto/base/float_mode.h"
#include "proto/error.h"
#include "server/laws/builtin.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

typedef const physd_law *const *law_lister(void);

// dlopen would look for a bare name among the system's libraries. And one that was built with
// -ffast-math changes the floating-point mode as it loads.
static physd_status open_library(const char *path, void **out, physd_error *error) {
    char full[PATH_MAX];
    if (!realpath(path, full))
        return error_set(error, PHYSD_IO, "cannot open the plug-in: %s", strerror(errno));
    const float_mode callers = float_mode_get();
    *out = dlopen(full, RTLD_NOW | RTLD_LOCAL);
    float_mode_set(callers);
    if (*out)
        return PHYSD_OK;
    const char *reason = dlerror();
    if (strncmp(reason, full, strlen(full)) == 0)
        reason += strlen(full) + strlen(": ");
    return error_set(error, PHYSD_INVALID, "cannot load the plug-in: %s", reason);
}

static physd_status load(const char *path, catalogue *known, plugins *out, physd_error *error) {
    void *library = NULL;
    TRY(open_library(path, &library, error));
    law_lister *list = (law_lister *)dlsym(library, "physd_plugin_laws");
    if (!list)
        return error_set(error, PHYSD_INVALID,
                         "it is no plug-in for physd: its source lacks PHYSD_EXPORT_LAWS");
    const physd_law *const *laws = list();
    TRY(catalogue_add(known, laws, error));
    for (; laws && *laws; laws++)
        out->laws[out->count++] = *laws;
    return PHYSD_OK;
}

physd_status plugins_load(const char *const *paths, plugins *out, physd_error *error) {
    catalogue known = {0};
    TRY(catalogue_add(&known, builtin_laws, error));
    for (; *paths; paths++)
        if (load(*paths, &known, out, error) != PHYSD_OK)
            return error_locate(error, *paths, 0);
    return PHYSD_OK;
}
