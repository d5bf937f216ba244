// The JSON port: `physctl port --embedded` reads the input, and must write only JSON objects.
#include "tests/fuzz/pieces.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/watch.h"
#include "tools/physctl/physctl.h"

#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

WRAP(physd_wait);

// A line may wait for a tick for as long as it likes.
physd_status __wrap_physd_wait(physd_connection *c, physd_wait_kind kind, uint64_t value,
                               uint32_t timeout_ms) {
    return __real_physd_wait(c, kind, value, kind == PHYSD_WAIT_TICK ? 0 : timeout_ms);
}

static void feed(bytes input) {
    const int file = memfd_create("lines", 0);
    REQUIRE(pwrite(file, input.start, input.size, 0) == (ssize_t)input.size &&
                dup2(file, STDIN_FILENO) == STDIN_FILENO,
            "cannot make the input");
    if (file != STDIN_FILENO)
        close(file);
}

static void check_answers(char *text) {
    for (char *line; (line = strsep(&text, "\n")) && text;) {
        cJSON *answer = cJSON_ParseWithOpts(line, NULL, true);
        REQUIRE(cJSON_IsObject(answer), "this answer is no JSON object: %s", line);
        const char *reason = cJSON_GetStringValue(cJSON_GetObjectItem(answer, "message"));
        REQUIRE(!cJSON_HasObjectItem(answer, "error") || (reason && *reason),
                "this refusal has no reason: %s", line);
        cJSON_Delete(answer);
    }
}

static void run(bytes input) {
    watch_for_snapshots();
    file_write(OBJ_NAME, plain_obj);
    feed(input);
    const world_config tiny = tiny_config();
    invocation call = {.options = physd_options_defaults()};
    call.options.place = PHYSD_PLACE_EMBEDDED;
    call.options.max_bodies = tiny.max_bodies;
    call.options.max_contacts = tiny.max_contacts;
    call.options.max_joints = tiny.max_joints;
    call.options.max_shapes = tiny.max_shapes;
    call.options.max_table_mib = tiny.max_table_mib;

    buffer answers = {0};
    FILE *usual = stdout;
    stdout = open_memstream(&answers.bytes, &answers.size);
    physd_error error;
    require_reason(command_port(&call, &error), &error);
    fclose(stdout);
    stdout = usual;
    check_answers(answers.bytes);
    buffer_release(&answers);
}

// ---- Seeds --------------------------------------------------------------------------------------

static void sow_script(const script *s) {
    seed_write(s->name, s->text);
}

static void sow(void) {
    each_script(sow_script);
    static const char calls[] =
        "{\"op\":\"add_static_box\",\"body\":0,\"size\":[9,1,9]}\n"
        "{\"op\":\"add_dynamic_box\",\"body\":1,\"size\":[1,1,1],\"position\":[0,1,0],\"mass\":2}\n"
        "{\"op\":\"addBody\",\"body\":2,\"shape\":{\"type\":\"hull\",\"file\":\"" OBJ_NAME
        "\"}}\r\n"
        "{\"op\":\"begin_group_at\",\"tick\":1}\n{\"op\":\"remove\",\"body\":5}\n"
        "{\"op\":\"end_group\"}\n{\"op\":\"step\",\"ticks\":2}\n{\"op\":\"refusals\"}\n"
        "{\"op\":\"raycast_all\",\"origin\":[0,9,0],\"direction\":[0,-1,0],\"exclude\":[1]}\n"
        "{\"op\":\"shape\",\"body\":2}\n{\"op\":\"interpolated_pose\",\"body\":1,\"fraction\":0.5}"
        "\n"
        "{\"op\":\"body\",\"body\":1}\n{\"op\":\"grounded\",\"body\":1}\n{\"op\":\"world\"}\n"
        "{\"op\":\"changed_poses\"}\n{\"op\":\"statistics\"}\n{\"op\":\"counters\"}\n"
        "{\"op\":\"laws\"}\n{\"op\":\"fields\"}\n{\"op\":\"forget\",\"ticket\":9}\n"
        "{\"op\":\"wait\",\"tick\":2,\"timeout_ms\":1} // a remark\n{\"op\":\"stop\"}\n";
    seed_write("calls", (bytes){calls, sizeof calls - 1});
}

const fuzz_target target = {run, sow, .is_text = true, .takes_orders = true};
