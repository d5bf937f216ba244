// Percentiles of any number of times, in fixed memory and to within 1%. The buckets are Gil Tene's
// (HdrHistogram): each doubling of the time is cut into equal parts.
#pragma once

#include "proto/formats/writer.h"

enum {
    HISTOGRAM_PART_BITS = 7,
    HISTOGRAM_RANGE_BITS = 42, // of nanoseconds: over an hour
    HISTOGRAM_BUCKETS = (HISTOGRAM_RANGE_BITS - HISTOGRAM_PART_BITS + 1) << HISTOGRAM_PART_BITS,
};

// A zeroed one is empty.
typedef struct histogram {
    uint64_t count, max_ns;
    double sum_ns;
    uint64_t buckets[HISTOGRAM_BUCKETS];
} histogram;

void histogram_add(histogram *h, uint64_t ns);

// The time from when a tick was due to its frame. The ticks that it skipped count too, each as late
// as the frame that stood in for it; else a long stop would weigh no more than one slow tick.
void histogram_add_tick(histogram *h, const physd_tick_record *t, uint32_t rate_hz);

// The time that `percent` of all are no longer than; never an underestimate. NAN if it is empty.
double histogram_percentile_ms(const histogram *h, double percent);
double histogram_mean_ms(const histogram *h);

// The figures that tools give of a histogram. It ends with one that has no name.
typedef struct statistic {
    const char *name;
    double percent; // NAN for the mean
} statistic;

extern const statistic statistics[];

double statistic_ms(const histogram *h, double percent);

// An object of the count and, unless that is 0, those figures.
void write_times(json_writer *w, const char *key, const histogram *h);
