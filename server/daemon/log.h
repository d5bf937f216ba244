// The daemon's log: lines on standard error. The tick thread never writes one, as that may block.
#pragma once

#include <stdbool.h>

// Control characters, which a scene or a client may have put in the text, are escaped.
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

// What clients can cause as often as they like. Only the main thread logs it.
typedef enum log_topic {
    LOG_CLIENTS, // refusals and departures
    LOG_FAULTS,
    LOG_TOPICS,
} log_topic;

// As log_line, but past a rate limit for each topic, lines are only counted.
__attribute__((format(printf, 2, 3))) void log_limited(log_topic topic, const char *format, ...);

// Logs the counts that are due, or all of them if `is_last`. Returns whether any is still to come.
bool log_counts(bool is_last);
