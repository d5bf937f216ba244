#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

physd_status error_set(physd_error *error, physd_status status, const char *format, ...) {
    if (!error)
        return status;
    *error = (physd_error){.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

physd_status error_prefix(physd_error *error, const char *format, ...) {
    const physd_error old = *error;
    va_list arguments;
    va_start(arguments, format);
    const int used = vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    const int room = (int)sizeof error->message - used;
    if (used >= 0 && room > 0)
        snprintf(error->message + used, (size_t)room, "%.*s", room - 1, old.message);
    return error->status;
}

physd_status error_locate(physd_error *error, const char *path, uint32_t line) {
    enum { SHORTEST_PATH = 24 };
    char number[16] = "";
    if (line)
        snprintf(number, sizeof number, ":%u", line);
    const size_t taken = strlen(error->message) + strlen(number) + sizeof "...: ";
    const size_t room =
        taken + SHORTEST_PATH < PHYSD_MESSAGE_SIZE ? PHYSD_MESSAGE_SIZE - taken : SHORTEST_PATH;
    const size_t cut = strlen(path) > room ? strlen(path) - room : 0;
    return error_prefix(error, "%s%s%s: ", cut ? "..." : "", path + cut, number);
}

const char *status_name(physd_status status) {
    static const char *const names[] = {
        [PHYSD_OK] = "ok",
        [PHYSD_PENDING] = "pending",
        [PHYSD_GONE] = "gone",
        [PHYSD_INVALID] = "invalid",
        [PHYSD_OUT_OF_RANGE] = "out_of_range",
        [PHYSD_SLOT_TAKEN] = "slot_taken",
        [PHYSD_NOT_FOUND] = "not_found",
        [PHYSD_NAME_IN_USE] = "name_in_use",
        [PHYSD_CAPACITY] = "capacity",
        [PHYSD_NO_MEMORY] = "no_memory",
        [PHYSD_WRONG_POLL] = "wrong_poll",
        [PHYSD_TOO_SMALL] = "too_small",
        [PHYSD_NO_DAEMON] = "no_daemon",
        [PHYSD_WRONG_VERSION] = "wrong_version",
        [PHYSD_DISCONNECTED] = "disconnected",
        [PHYSD_DENIED] = "denied",
        [PHYSD_TIMEOUT] = "timeout",
        [PHYSD_LATE] = "late",
        [PHYSD_UNSUPPORTED] = "unsupported",
        [PHYSD_IO] = "io",
        [PHYSD_NO_ROOM] = "no_room",
        [PHYSD_FAULTED] = "faulted",
        [PHYSD_FAULT_RAISED] = "fault_raised",
        [PHYSD_UNDECIDED] = "undecided",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}
