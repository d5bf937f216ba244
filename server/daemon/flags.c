#include "server/daemon/flags.h"

#include "proto/capacity.h"
#include "proto/error.h"

#include <string.h>

#define AT(member) offsetof(flags, member)

static const flag known[] = {
    {"--name", "NAME", FLAG_TEXT, AT(name), "of the world; else $PHYSD_NAME, else \"default\""},
    {"--group", "GROUP", FLAG_TEXT, AT(group), "admit its members too; needs a $PHYSD_DIR for all"},
    {"--rate", "HZ", FLAG_NUMBER, AT(world.rate_hz), "ticks a second"},
    {"--substeps", "N", FLAG_NUMBER, AT(world.substeps), "of the solver, in each tick"},
    {"--threads", "N", FLAG_NUMBER, AT(world.threads), "that share a tick's work"},
    {"--max-bodies", "N", FLAG_NUMBER, AT(world.max_bodies), "body slots"},
    {"--max-contacts", "N", FLAG_NUMBER, AT(world.max_contacts),
     "pairs of bodies that are close (8 for each body slot)"},
    {"--max-joints", "N", FLAG_NUMBER, AT(world.max_joints), "joint slots; fewer with few bodies"},
    {"--max-shapes", "N", FLAG_NUMBER, AT(world.max_shapes), "slots for shared shapes"},
    {"--max-table-mib", "N", FLAG_NUMBER, AT(world.max_table_mib),
     "for the tables that laws publish"},
    {"--law", "FILE.so", FLAG_TEXTS, AT(plugins), "load a plug-in's laws; may be repeated"},
    {"--manual", "", FLAG_SWITCH, AT(manual), "start paused: tick only when a client says `step`"},
    {"--spin", "", FLAG_SWITCH, AT(spin), "never sleep: the quickest answers, for a whole core"},
    {"--journal", "DIR", FLAG_TEXT, AT(journal),
     "record the run there; if it holds a journal, go on from that"},
    {"--journal-budget", "MIB", FLAG_NUMBER, AT(journal_mib), "of disk; the oldest part goes"},
    {"--journal-every", "TICKS", FLAG_NUMBER, AT(journal_ticks), "between the journal's snapshots"},
    {"--replay", "DIR", FLAG_TEXT, AT(replay), "serve a journal's world, paused, to look and seek"},
    {"--until", "TICK", FLAG_TICK, AT(until), "at which --replay starts (the journal's end)"},
    {"--simd", "SET", FLAG_TEXT, AT(world.simd), "avx2, neon or generic (the best there is)"},
    {"--io", "WAY", FLAG_TEXT, AT(io), "io_uring or poll (io_uring, where it is allowed)"},
    {"--help", "", FLAG_SWITCH, AT(help), "show this"},
    {"--version", "", FLAG_SWITCH, AT(version), "show the release"},
    {0},
};

static flags default_flags(void) {
    return (flags){.world = world_config_defaults(), .journal_mib = 1024, .journal_ticks = 1800};
}

void flags_print_help(FILE *stream) {
    fputs("usage: physd [SCENE.json | SNAPSHOT] [FLAG...] [-- GAME [ARG...]]\n"
          "\n"
          "Runs a physics world that games and tools connect to by name. Prints `ready NAME`\n"
          "once they can. With a GAME, starts it beside the world, restarts the world if that\n"
          "crashes, and exits with the game's status.\n"
          "\n",
          stream);
    const flags defaults = default_flags();
    for (const flag *f = known; f->name; f++) {
        fprintf(stream, "  %s %-*s%s", f->name, 23 - (int)strlen(f->name), f->value, f->note);
        const uint32_t *number = (const void *)((const char *)&defaults + f->offset);
        if (f->kind == FLAG_NUMBER && *number)
            fprintf(stream, " (%u)", *number);
        fputc('\n', stream);
    }
}

static physd_status take_flag(char ***word, flags *out, physd_error *error) {
    const flag *f;
    TRY(flag_take(known, word, out, &f, error));
    out->sets_rate |= f->offset == AT(world.rate_hz);
    out->sets_substeps |= f->offset == AT(world.substeps);
    out->sets_joints |= f->offset == AT(world.max_joints);
    out->tunes_journal |= f->offset == AT(journal_mib) || f->offset == AT(journal_ticks);
    return PHYSD_OK;
}

static physd_status check_journal_flags(const flags *f, physd_error *error) {
    if (f->replay && (f->journal || f->scene))
        return error_set(error, PHYSD_INVALID, "--replay goes with neither a scene nor --journal");
    if (f->tunes_journal && !f->journal)
        return error_set(error, PHYSD_INVALID,
                         "--journal-budget and --journal-every go only with --journal DIR");
    if (f->until && !f->replay)
        return error_set(error, PHYSD_INVALID, "--until goes only with --replay DIR");
    return PHYSD_OK;
}

physd_status flags_parse(char **arguments, flags *out, physd_error *error) {
    *out = default_flags();
    for (char **word = arguments; *word && !out->game; word++) {
        if (strcmp(*word, "--") == 0)
            out->game = word + 1;
        else if (**word == '-')
            TRY(take_flag(&word, out, error));
        else if (out->scene)
            return error_set(error, PHYSD_INVALID,
                             "\"%.60s\" would be a second scene; a game goes after --", *word);
        else
            out->scene = *word;
    }
    if (!out->sets_joints)
        out->world.max_joints = default_joints(out->world.max_bodies);
    if (out->game && !*out->game)
        return error_set(error, PHYSD_INVALID, "-- must be followed by the game to start");
    if (out->io && strcmp(out->io, "io_uring") != 0 && strcmp(out->io, "poll") != 0)
        return error_set(error, PHYSD_INVALID, "--io must be io_uring or poll (got \"%.60s\")",
                         out->io);
    return check_journal_flags(out, error);
}
