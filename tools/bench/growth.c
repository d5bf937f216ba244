// How the cost of a job grows: each is timed at one size, and at ten times that.
#include "tools/bench/bench.h"

#include "shm/clock.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct growth_case {
    const char *name, *size_name; // of the job at ten times the size, and of the size itself
    uint32_t size;
    // Given an empty world with room for `size` bodies and joints. Only `run` is timed.
    void (*prepare)(physd_connection *c, uint32_t size);
    void (*run)(physd_connection *c, uint32_t size);
} growth_case;

static char physctl_path[PATH_MAX];

// ---- The jobs -----------------------------------------------------------------------------------

static void add_grid(physd_connection *c, uint32_t count, physd_body_type type) {
    const uint32_t side = (uint32_t)ceil(sqrt(count));
    const physd_shape_def cube = physd_box(1, 1, 1);
    physd_body_def def = physd_body_defaults();
    def.type = type;
    def.shape = &cube;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t x = i % side, z = i / side;
        def.position = (physd_point){3 * x, 0, 3 * z};
        must(c, physd_add_body(c, i, &def, NULL));
    }
}

static void add_level(physd_connection *c, uint32_t size) {
    add_grid(c, size, PHYSD_BODY_STATIC);
}

static const char *scratch_path(const char *suffix) {
    static char path[64];
    snprintf(path, sizeof path, "/tmp/physd-bench-%d.%s", getpgrp(), suffix);
    return path;
}

static void save_level_and_clear(physd_connection *c, uint32_t size) {
    add_level(c, size);
    must(c, physd_snapshot_file(c, scratch_path("snapshot"), PHYSD_FOREVER, NULL, 0));
    must(c, physd_clear(c));
}

static void restore(physd_connection *c, uint32_t size) {
    (void)size;
    const physd_status status =
        physd_restore_file(c, scratch_path("snapshot"), PHYSD_FOREVER, NULL, 0);
    unlink(scratch_path("snapshot"));
    must(c, status);
}

static void keep_without_and_with_level(physd_connection *c, uint32_t size) {
    must(c, physd_checkpoint(c, 0));
    add_level(c, size);
    must(c, physd_checkpoint(c, 1));
}

static void rewind_there_and_back(physd_connection *c, uint32_t size) {
    (void)size;
    must(c, physd_rewind(c, 0));
    must(c, physd_rewind(c, 1));
}

static void add_pushed_bodies(physd_connection *c, uint32_t size) {
    add_grid(c, size, PHYSD_BODY_DYNAMIC);
    for (uint32_t i = 0; i < size; i++)
        must(c, physd_apply_force(c, physd_slot(i), (physd_vec3){1, 0, 0}, NULL, 1000));
}

static void remove_each(physd_connection *c, uint32_t size) {
    for (uint32_t i = 0; i < size; i++)
        must(c, physd_remove(c, physd_slot(i)));
}

// A deck, in the first slot, lies under all the others, and is jointed to every second one.
static void add_hub(physd_connection *c, uint32_t size) {
    add_grid(c, size, PHYSD_BODY_DYNAMIC);
    const physd_shape_def deck = physd_box(2000, 1, 2000);
    physd_body_def def = physd_body_defaults();
    def.shape = &deck;
    def.position.y = -1.05;
    must(c, physd_set_body(c, physd_slot(0), &def, PHYSD_SET_BODY_SHAPE | PHYSD_SET_BODY_POSITION));
    must(c, physd_step(c, 1));
    for (uint32_t i = 1; i < size; i += 2) {
        const physd_joint_def joint =
            physd_joint_defaults(PHYSD_JOINT_BALL, physd_slot(i), physd_slot(0));
        must(c, physd_add_joint(c, i, &joint, NULL));
    }
}

static void give_groups_out_of_order(physd_connection *c, uint32_t size) {
    for (uint32_t i = 0; i < size; i++) {
        must(c, physd_begin_group_at(c, 1 + (uint64_t)i * 7919 % size));
        must(c, physd_set_gravity(c, (physd_vec3){0, -1, 0}));
        must(c, physd_end_group(c));
    }
}

// ---- Scenes -------------------------------------------------------------------------------------

static FILE *create(const char *suffix) {
    FILE *file = fopen(scratch_path(suffix), "w");
    if (!file)
        die("cannot write %s", scratch_path(suffix));
    return file;
}

static void write_scene(uint32_t count, const char *shape) {
    FILE *out = create("json");
    for (uint32_t i = 0; i < count; i++)
        fprintf(out, "%s{\"type\": \"static\", \"position\": [%u, 0, %u], \"shape\": %s}\n",
                i ? "," : "{\"bodies\": [", i % 300 * 2, i / 300 * 2, shape);
    fputs("]}\n", out);
    fclose(out);
}

static void write_boxes(physd_connection *c, uint32_t size) {
    (void)c;
    write_scene(size, "{\"type\": \"box\", \"size\": [1, 1, 1]}");
}

// The file grows with the bodies, so reading it for each would take a hundred times as long.
static void write_bodies_of_one_obj(physd_connection *c, uint32_t size) {
    (void)c;
    FILE *out = create("obj");
    for (uint32_t i = 0; i < 20 * size; i++)
        fprintf(out, "v %u 0 0\nv %u 0 1\nv %u 0 0\nf -3 -2 -1\n", i, i, i + 1);
    fclose(out);
    char shape[128];
    snprintf(shape, sizeof shape, "{\"type\": \"mesh\", \"file\": \"%s\"}", scratch_path("obj"));
    write_scene(size, shape);
}

static void check_scene(physd_connection *c, uint32_t size) {
    (void)c, (void)size;
    const pid_t child = fork();
    if (child == 0 && freopen("/dev/null", "w", stdout))
        execl(physctl_path, "physctl", "check", scratch_path("json"), (char *)NULL);
    int status = 0;
    if (child <= 0 || waitpid(child, &status, 0) != child || status != 0)
        die("%s did not pass the scene", physctl_path);
    unlink(scratch_path("json"));
    unlink(scratch_path("obj"));
}

static const growth_case cases[] = {
    {"adding 600,000 static bodies", "60,000", 60000, NULL, add_level},
    {"restoring 600,000", "60,000", 60000, save_level_and_clear, restore},
    {"rewinding 600,000 away and back", "60,000", 60000, keep_without_and_with_level,
     rewind_there_and_back},
    {"removing 60,000 under forces", "6,000", 6000, add_pushed_bodies, remove_each},
    {"removing a deck with 1,000 joints", "100", 200, add_hub, remove_each},
    {"200,000 groups out of order", "20,000", 20000, NULL, give_groups_out_of_order},
    {"checking 200,000 bodies", "20,000", 20000, write_boxes, check_scene},
    {"checking 5,000 of one OBJ", "500", 500, write_bodies_of_one_obj, check_scene},
};

// ---- Timing them --------------------------------------------------------------------------------

static double time_once(const settings *set, const growth_case *job, uint32_t size) {
    physd_connection *c = must_embed(set->threads, size, size);
    if (job->prepare)
        job->prepare(c, size);
    must_settle(c);
    const uint64_t start = clock_now_ns();
    job->run(c, size);
    must_settle(c);
    const uint64_t end = clock_now_ns();
    physd_close(c, 0, NULL);
    return (double)(end - start);
}

// The target leaves room for a logarithm, and for outgrowing a cache.
void measure_growth(const settings *set) {
    snprintf(physctl_path, sizeof physctl_path, "%.*sphysctl",
             (int)(strlen(set->daemon_path) - strlen("physd")), set->daemon_path);
    for (const growth_case *job = cases; job < cases + sizeof cases / sizeof *cases; job++) {
        double small[MAX_RUNS], large[MAX_RUNS];
        for (uint32_t run = 0; run < set->runs; run++) {
            small[run] = time_once(set, job, job->size);
            large[run] = time_once(set, job, 10 * job->size);
        }
        report_figure("ten times the size",
                      (figure){job->name, job->size_name, percentile(large, set->runs, 0.5),
                               percentile(small, set->runs, 0.5), .target = 15});
    }
}
