// The benchmark: its command line, and what it runs.
#include "tools/bench/bench.h"

#include <dlfcn.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, MAX_TICKS = 1 << 20 };

static const benchmark *const scene_tables[] = {benchmarks, question_benchmarks, NULL};

#define FOR_EACH_SCENE(b)                                               \
    for (const benchmark *const *table = scene_tables; *table; table++) \
        for (const benchmark *(b) = *table; (b)->name; (b)++)

// What is measured after the scenes.
static const struct measurement {
    const char *name;
    void (*run)(const settings *set);
} measurements[] = {
    {"threads", measure_threads},
    {"scale", measure_scale},
    {"growth", measure_growth},
    {"heaps", measure_heaps},
    {"hubs", measure_hubs},
    {"media", measure_media},
    {"hitboxes", measure_hitboxes},
    {"memory", measure_memory},
    {"rollback", measure_rollback},
    {"past", measure_past},
    {"laws", measure_laws},
    {"models", measure_models},
    {"journal", measure_journal},
    {"colliders", measure_colliders},
    {"observers", measure_observers},
    {"streaming", measure_streaming},
    {"link", measure_link},
    {"downtown", measure_downtown},
    {"arterials", measure_arterials},
    {"metropolis", measure_metropolis},
    {"scatter", measure_scatter},
    {"zones", measure_zones},
    {NULL, NULL},
};

typedef struct command {
    settings settings;
    const char *json, *chart; // files to write, or NULL
    char **names;             // of what to run; none for all
    int name_count;
} command;

__attribute__((noreturn)) static void usage(int status) {
    FILE *out = status == EXIT_SUCCESS ? stdout : stderr;
    fputs("usage: bench [--runs 3] [--threads 1] [--ticks 300] [--peer FILE.so]\n"
          "             [--json FILE] [--chart FILE.svg] [NAME...]\n"
          "names:",
          out);
    FOR_EACH_SCENE (b)
        fprintf(out, " %s", b->name);
    for (const struct measurement *m = measurements; m->name; m++)
        fprintf(out, " %s", m->name);
    fputs("\nThe checks hold for 300 ticks. The exit status is 1 if physd fails one.\n", out);
    exit(status);
}

static uint32_t count_up_to(uint32_t limit) {
    char *end = NULL;
    const unsigned long count = strtoul(optarg, &end, 10);
    if (*end || count < 1 || count > limit) {
        fprintf(stderr, "bench: \"%s\" is not a number from 1 to %u\n", optarg, limit);
        usage(EXIT_USAGE);
    }
    return (uint32_t)count;
}

static const engine *load_peer(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    const engine *peer = library ? dlsym(library, PEER_SYMBOL) : NULL;
    if (!peer)
        die("%s", dlerror());
    return peer;
}

static bool is_known(const char *name) {
    for (const struct measurement *m = measurements; m->name; m++)
        if (strcmp(m->name, name) == 0)
            return true;
    FOR_EACH_SCENE (b)
        if (strcmp(b->name, name) == 0)
            return true;
    return false;
}

static command parse(int argc, char **argv) {
    static const struct option options[] = {
        {"runs", required_argument, NULL, 'r'},  {"threads", required_argument, NULL, 't'},
        {"ticks", required_argument, NULL, 'n'}, {"peer", required_argument, NULL, 'p'},
        {"json", required_argument, NULL, 'j'},  {"chart", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},        {NULL, 0, NULL, 0},
    };
    command c = {.settings = {.runs = 3, .threads = 1, .ticks = 300}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'r')
            c.settings.runs = count_up_to(MAX_RUNS);
        else if (option == 't')
            c.settings.threads = count_up_to(UINT16_MAX);
        else if (option == 'n')
            c.settings.ticks = count_up_to(MAX_TICKS);
        else if (option == 'p')
            c.settings.peer = load_peer(optarg);
        else if (option == 'j' || option == 'c')
            *(option == 'j' ? &c.json : &c.chart) = optarg;
        else
            usage(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
    c.names = argv + optind;
    c.name_count = argc - optind;
    for (int i = 0; i < c.name_count; i++) {
        if (!is_known(c.names[i])) {
            fprintf(stderr, "bench: there is no scene \"%s\"\n", c.names[i]);
            usage(EXIT_USAGE);
        }
    }
    return c;
}

static bool is_wanted(const command *c, const char *name, bool by_default) {
    for (int i = 0; i < c->name_count; i++)
        if (strcmp(c->names[i], name) == 0)
            return true;
    return by_default && c->name_count == 0;
}

int main(int argc, char **argv) {
    command c = parse(argc, argv);
    settings *set = &c.settings;
    char daemon_path[PATH_MAX];
    snprintf(daemon_path, sizeof daemon_path, "%s/physd", dirname(argv[0]));
    set->daemon_path = daemon_path;
    setvbuf(stdout, NULL, _IOLBF, 0);
    report_begin(set->peer ? set->peer->name : NULL, set->threads, set->runs);

    bool right = true;
    FOR_EACH_SCENE (b) {
        if (!is_wanted(&c, b->name, b->target > 0))
            continue;
        const scene_result result = run_scene(b, set);
        report_scene(&result);
        right &= result.ours.verdict.right;
    }
    for (const struct measurement *m = measurements; m->name; m++)
        if (is_wanted(&c, m->name, true))
            m->run(set);
    if (c.json)
        report_write_json(c.json);
    if (c.chart)
        report_write_chart(c.chart);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
