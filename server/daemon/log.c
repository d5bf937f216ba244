#include "server/daemon/log.h"

#include "proto/formats/words.h"
#include "shm/clock.h"

#include <stdarg.h>

enum { TEXT_SIZE = 1024, LIMIT_LINES = 20, LIMIT_SECONDS = 60 };

// One for each topic, since there is one log.
static struct rate_limit {
    uint64_t end_ns;
    unsigned long long lines; // since it began
} limits[LOG_TOPICS];

__attribute__((format(printf, 1, 0))) static void write_line(const char *format,
                                                             va_list arguments) {
    char text[TEXT_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    fputs("physd: ", stderr);
    print_harmless(stderr, text);
    fputc('\n', stderr);
}

void log_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}

bool log_counts(bool is_last) {
    static const char *const names[LOG_TOPICS] = {
        [LOG_CLIENTS] = "clients", [LOG_FAULTS] = "faults"};
    bool any_to_come = false;
    for (log_topic topic = 0; topic < LOG_TOPICS; topic++) {
        struct rate_limit *r = &limits[topic];
        const bool is_over = is_last || clock_now_ns() >= r->end_ns;
        if (is_over && r->lines > LIMIT_LINES)
            log_line("left out %llu more lines about %s, past %d in %d s", r->lines - LIMIT_LINES,
                     names[topic], LIMIT_LINES, LIMIT_SECONDS);
        if (is_over)
            r->lines = 0;
        any_to_come |= r->lines > LIMIT_LINES;
    }
    return any_to_come;
}

void log_limited(log_topic topic, const char *format, ...) {
    struct rate_limit *r = &limits[topic];
    log_counts(false);
    if (r->lines++ == 0)
        r->end_ns = clock_now_ns() + LIMIT_SECONDS * NS_PER_S;
    if (r->lines > LIMIT_LINES)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(format, arguments);
    va_end(arguments);
}
