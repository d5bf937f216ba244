// physctl: looks into a running world, drives it, and checks scenes.
#include "tools/physctl/physctl.h"

#include "proto/error.h"
#include "proto/formats/words.h"
#include "proto/limit.h"
#include "server/runtime/plugins.h"
#include "shm/address.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

typedef enum argument_kind {
    TAKES_NOTHING,
    TAKES_NUMBER,
    TAKES_SCENE,
    TAKES_WORD,
    TAKES_TWO_WORDS,
} argument_kind;

typedef struct command {
    const char *name, *arguments, *summary;
    command_function *run;
    connected_function *run_connected;
    command_function *check; // refuses wrong usage that only the command knows of; or NULL
    argument_kind takes;
    const char *needs; // what the argument is, if it cannot be left out
    bool observes;
    bool reports_failure; // under --json, in its own output
} command;

static const command commands[] = {
    {"list", "", "the worlds that are running", .run = command_list},
    {"wait", "[SECONDS]", "wait until a daemon that is starting is ready (10)", .run = command_wait,
     .takes = TAKES_NUMBER, .observes = true},
    {"status", "", "a world's tick, size and health", .run_connected = command_status,
     .observes = true},
    {"view", "", "serve a live 3-D picture of it to a browser", .run = command_view,
     .observes = true},
    {"bodies", "", "its bodies", .run_connected = command_bodies, .check = check_watch,
     .observes = true},
    {"watch", "[WHAT]", "follow bodies, contacts, events, fields, observations or zones",
     .run_connected = command_watch, .check = check_watch, .takes = TAKES_WORD, .observes = true},
    {"top", "", "tick times, capacities and clients, live", .run_connected = command_top,
     .observes = true},
    {"metrics", "", "its figures for Prometheus", .run = command_metrics, .observes = true},
    {"port", "", "take orders and questions as JSON lines, and answer each", .run = command_port,
     .takes = TAKES_SCENE},
    {"load", "SCRIPT.lua", "run a load test", .run = command_load, .takes = TAKES_WORD,
     .needs = "a script", .reports_failure = true},
    {"pause", "", "stop the clock", .run_connected = command_pause},
    {"resume", "", "start it again", .run_connected = command_resume},
    {"step", "N", "run N ticks (1 if left out)", .run_connected = command_step,
     .takes = TAKES_NUMBER},
    {"stop", "", "end the daemon", .run_connected = command_stop},
    {"snapshot", "FILE", "save the world", .run_connected = command_snapshot, .takes = TAKES_WORD,
     .needs = "a file to write", .observes = true},
    {"restore", "FILE", "put a snapshot's world in its place", .run_connected = command_restore,
     .takes = TAKES_WORD, .needs = "a snapshot file"},
    {"export", "[SNAPSHOT]", "print a snapshot, or the world, as a scene", .run = command_export,
     .takes = TAKES_WORD, .observes = true},
    {"replay", "DIR", "run a journal again, and check its hashes", .run = command_replay,
     .check = check_replay, .takes = TAKES_WORD, .needs = "a journal's folder"},
    {"seek", "TICK", "take a replay that is being served to that tick",
     .run_connected = command_seek, .check = check_seek, .takes = TAKES_WORD, .needs = "a tick"},
    {"diff", "A B", "find where two journals or snapshots first differ", .run = command_diff,
     .takes = TAKES_TWO_WORDS, .needs = "two journals or snapshots", .reports_failure = true},
    {"check", "SCENE.json", "load a scene into a world of its own, and report what is wrong",
     .run = command_check, .takes = TAKES_SCENE, .needs = "a scene file"},
    {"import", "MODEL", "print a glTF, GLB, FBX or OBJ model as a scene", .run = command_import,
     .check = check_import, .takes = TAKES_WORD, .needs = "a model file"},
    {"schema", "", "print the JSON Schema of scenes, with the laws of --law",
     .run = command_schema},
    {"conform", "[SCENE.json]", "check that laws keep the contract: a scene's, or those of --law",
     .run = command_conform, .takes = TAKES_SCENE, .reports_failure = true},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_help(void) {
    puts("usage: physctl [--name NAME] COMMAND [--json]\n\ncommands:");
    for (const command *c = commands; c < commands + COMMAND_COUNT; c++)
        printf("  %s %-*s %s\n", c->name, 24 - (int)strlen(c->name), c->arguments, c->summary);
    puts("\noptions:\n"
         "  --name NAME               the world; else $PHYSD_NAME, else \"default\"\n"
         "  --json                    print the result as one line of JSON\n"
         "  --help, --version\n"
         "\noptions of view:\n"
         "  --port N                  on 127.0.0.1; any free one if left out\n"
         "  --control                 let the page pause and step the world\n"
         "\noptions of bodies and watch:\n"
         "  --label PATTERN           only those with such a label; * and ? are wild\n"
         "  --region X,Y,Z,X,Y,Z      only those in the box between these corners\n"
         "  --awake  --id N           only those that are awake; only this one\n"
         "\noptions of watch:\n"
         "  --interval MS             between looks; also for top\n"
         "  --count N  --once         end after N looks or events, or after one\n"
         "\noptions of metrics:\n"
         "  --serve  --port N         serve them over HTTP, on any free port or on this\n"
         "  --bind ADDRESS            and not on 127.0.0.1\n"
         "\noptions of load:\n"
         "  --own                     start a daemon for the test, even if one is running\n"
         "  --set NAME=VALUE          give one of the script's options a value\n"
         "  --report PATH             write PATH.json and PATH.html (SCRIPT-report)\n"
         "\noptions of replay, which also takes --threads, --simd and --law:\n"
         "  --until TICK              stop at that tick\n"
         "  --serve                   then serve that world, for the other tools to look at\n"
         "\noptions of diff:\n"
         "  --law FILE.so             a plug-in that the journals' daemons had\n"
         "\noptions of import:\n"
         "  --output FILE             write the scene there\n"
         "  --mesh-files              and its meshes as OBJ files, in a folder beside it\n"
         "  --unit METRES  --up y|z   of the model, in place of what its format says\n"
         "\noptions of conform:\n"
         "  --ticks N                 that each check runs the scene for (60)\n"
         "\noptions of port:\n"
         "  --embedded [SCENE.json]   run the world inside physctl, in manual stepping\n"
         "  --no-wait                 never wait for the world\n"
         "\noptions of check, conform and port --embedded, as for physd:\n"
         "  --rate HZ  --substeps N  --threads N  --simd avx2|neon|generic\n"
         "  --max-bodies N  --max-contacts N  --max-joints N  --max-shapes N\n"
         "  --max-table-mib N  --law FILE.so\n"
         "\nexit status: 0 success, 1 failure or a difference, 2 wrong usage");
}

// ---- The command line ---------------------------------------------------------------------------

#define AT(member) offsetof(invocation, member)

static const char OWN_WORLD[] = "check, conform, replay and port --embedded";

// The note names the commands that a flag goes with, unless it goes with all.
static const flag flags[] = {
    {"--name", "NAME", FLAG_TEXT, AT(options.name), NULL},
    {"--json", "", FLAG_SWITCH, AT(json), NULL},
    {"--help", "", FLAG_SWITCH, AT(help), NULL},
    {"--version", "", FLAG_SWITCH, AT(version), NULL},
    {"--until", "TICK", FLAG_TICK, AT(until), "replay"},
    {"--serve", "", FLAG_SWITCH, AT(serve), "metrics and replay"},
    {"--port", "N", FLAG_NUMBER, AT(port), "metrics and view"},
    {"--bind", "ADDRESS", FLAG_TEXT, AT(bind), "metrics"},
    {"--control", "", FLAG_SWITCH, AT(control), "view"},
    {"--embedded", "", FLAG_SWITCH, AT(embedded), "port"},
    {"--no-wait", "", FLAG_SWITCH, AT(no_wait), "port"},
    {"--label", "PATTERN", FLAG_TEXT, AT(label), "bodies and watch"},
    {"--region", "X,Y,Z,X,Y,Z", FLAG_TEXT, AT(region), "bodies and watch"},
    {"--awake", "", FLAG_SWITCH, AT(awake), "bodies and watch"},
    {"--id", "N", FLAG_TEXT, AT(id), "bodies and watch"},
    {"--interval", "MS", FLAG_NUMBER, AT(interval_ms), "top and watch"},
    {"--count", "N", FLAG_NUMBER, AT(count), "watch"},
    {"--once", "", FLAG_SWITCH, AT(once), "watch"},
    {"--own", "", FLAG_SWITCH, AT(own_daemon), "load"},
    {"--set", "NAME=VALUE", FLAG_TEXTS, AT(settings), "load"},
    {"--report", "PATH", FLAG_TEXT, AT(report), "load"},
    {"--output", "FILE", FLAG_TEXT, AT(output), "import"},
    {"--mesh-files", "", FLAG_SWITCH, AT(mesh_files), "import"},
    {"--unit", "METRES", FLAG_TEXT, AT(unit), "import"},
    {"--up", "AXIS", FLAG_TEXT, AT(up), "import"},
    {"--ticks", "N", FLAG_NUMBER, AT(kit_ticks), "conform"},
    {"--rate", "HZ", FLAG_NUMBER, AT(options.rate_hz), OWN_WORLD},
    {"--substeps", "N", FLAG_NUMBER, AT(options.substeps), OWN_WORLD},
    {"--threads", "N", FLAG_NUMBER, AT(options.threads), OWN_WORLD},
    {"--simd", "SET", FLAG_TEXT, AT(options.simd), OWN_WORLD},
    {"--max-bodies", "N", FLAG_NUMBER, AT(options.max_bodies), OWN_WORLD},
    {"--max-contacts", "N", FLAG_NUMBER, AT(options.max_contacts), OWN_WORLD},
    {"--max-joints", "N", FLAG_NUMBER, AT(options.max_joints), OWN_WORLD},
    {"--max-shapes", "N", FLAG_NUMBER, AT(options.max_shapes), OWN_WORLD},
    {"--max-table-mib", "N", FLAG_NUMBER, AT(options.max_table_mib), OWN_WORLD},
    {"--law", "FILE.so", FLAG_TEXTS, AT(plugins),
     "check, conform, diff, replay, schema and port --embedded"},
    {0},
};

typedef struct command_line {
    invocation call;
    const command *command;
    bool given[sizeof flags / sizeof *flags];
} command_line;

static physd_status parse_flag(command_line *line, char ***words, physd_error *error) {
    const flag *f;
    TRY(flag_take(flags, words, &line->call, &f, error));
    line->given[f - flags] = true;
    return PHYSD_OK;
}

static bool lacks_argument(const command_line *line) {
    return !(line->command->takes == TAKES_TWO_WORDS ? line->call.second_argument
                                                     : line->call.argument);
}

static physd_status parse_word(command_line *line, const char *word, physd_error *error) {
    if (line->command) {
        if (line->call.argument && lacks_argument(line)) {
            line->call.second_argument = word;
            return PHYSD_OK;
        }
        if (line->command->takes == TAKES_NOTHING || line->call.argument)
            return error_set(error, PHYSD_INVALID, "\"%.64s\" is one argument too many for %s",
                             word, line->command->name);
        line->call.argument = word;
        if (line->command->takes != TAKES_NUMBER)
            return PHYSD_OK;
        return flag_read_number(line->command->name, word, LIMIT_TICKS, &line->call.number, error);
    }
    const char *names[COMMAND_COUNT + 1] = {0};
    for (uint32_t i = 0; i < COMMAND_COUNT; i++) {
        names[i] = commands[i].name;
        if (strcmp(word, names[i]) == 0)
            line->command = &commands[i];
    }
    line->call.help |= strcmp(word, "help") == 0;
    if (line->command || line->call.help)
        return PHYSD_OK;
    return error_set(error, PHYSD_INVALID, "there is no command \"%.32s\"; %s", word,
                     hint_for(word, names).text);
}

static bool goes_with(const flag *f, const command_line *line) {
    if (f->note && strstr(f->note, "--embedded") && line->command->run == command_port)
        return line->call.embedded;
    const char *named = f->note ? strstr(f->note, line->command->name) : NULL;
    return !f->note || (named && (named == f->note || named[-1] == ' '));
}

static physd_status check_combination(const command_line *line, physd_error *error) {
    for (const flag *f = flags; f->name; f++)
        if (line->given[f - flags] && !goes_with(f, line))
            return error_set(error, PHYSD_INVALID, "%s goes only with %s", f->name, f->note);
    if (line->command->check)
        TRY(line->command->check(&line->call, error));
    if (line->call.port > UINT16_MAX)
        return error_set(error, PHYSD_INVALID, "--port takes a number from 1 to 65535 (got %u)",
                         line->call.port);
    if (line->command->needs && lacks_argument(line))
        return error_set(error, PHYSD_INVALID, "%s needs %s", line->command->name,
                         line->command->needs);
    if (line->command->run == command_port && line->call.argument && !line->call.embedded)
        return error_set(
            error, PHYSD_INVALID,
            "port takes a scene only with --embedded, and its lines on standard input");
    const char *name = line->call.options.name;
    return name ? address_find(name, &(address){0}, error) : PHYSD_OK;
}

static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] && !strchr("0123456789", word[1]);
}

// ---- Running ------------------------------------------------------------------------------------

static physd_status run(command_line *line, physd_error *error) {
    invocation *call = &line->call;
    call->options.place = line->call.embedded ? PHYSD_PLACE_EMBEDDED : PHYSD_PLACE_DAEMON;
    static char client_name[PHYSD_CLIENT_NAME_SIZE];
    snprintf(client_name, sizeof client_name, "physctl %s", line->command->name);
    call->options.client_name = client_name;
    call->options.observer = line->command->observes;
    static plugins loaded;
    TRY(plugins_load(call->plugins.all, &loaded, error));
    call->options.laws = loaded.laws;
    if (line->command->run)
        return line->command->run(call, error);
    physd_connection *c = NULL;
    TRY(physd_connect(&call->options, &c, error));
    const physd_status status = line->command->run_connected(call, c, error);
    physd_close(c, 0, NULL);
    return status;
}

static int fail(const command_line *line, const physd_error *error, int exit_status) {
    mention("%s", error->message);
    if (exit_status == EXIT_USAGE)
        fputs("See physctl --help.\n", stderr);
    if (line->call.json &&
        (exit_status == EXIT_USAGE || !line->command || !line->command->reports_failure)) {
        json_writer w = {.stream = stdout};
        json_begin_object(&w, NULL);
        write_failure(&w, error);
        json_end_object(&w);
    }
    return exit_status;
}

int main(int argc, char **argv) {
    command_line line = {.call = {.options = physd_options_defaults(), .number = 1}};
    physd_error error;
    for (char **word = argv + 1; word < argv + argc; word++)
        if (is_flag(*word) ? parse_flag(&line, &word, &error) : parse_word(&line, *word, &error))
            return fail(&line, &error, EXIT_USAGE);

    if (line.call.help) {
        print_help();
    } else if (line.call.version) {
        printf("physctl %s\n", physd_version());
    } else if (!line.command) {
        error_set(&error, PHYSD_INVALID, "a command is needed, such as list, status or port");
        return fail(&line, &error, EXIT_USAGE);
    } else if (check_combination(&line, &error) != PHYSD_OK) {
        return fail(&line, &error, EXIT_USAGE);
    } else if (run(&line, &error) != PHYSD_OK) {
        return fail(&line, &error, EXIT_FAILURE);
    }

    const bool flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout))
        return EXIT_SUCCESS;
    error_set(&error, PHYSD_IO, "cannot write the output: %s", strerror(flushed ? EIO : errno));
    return fail(&line, &error, EXIT_FAILURE);
}
