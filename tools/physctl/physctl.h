// What physctl's commands are given, and what they share.
#pragma once

#include "client/physd.h"
#include "proto/formats/writer.h"
#include "server/runtime/flag.h"

enum { PATIENCE_MS = 5000 }; // for a daemon to do something that takes it no time

typedef struct invocation {
    physd_options options;
    const char *argument;        // the word after the command, or NULL
    uint32_t number;             // the same word, for step and wait
    const char *second_argument; // of diff
    bool json;
    bool help, version;
    bool embedded, no_wait; // of port
    flag_texts plugins;
    uint32_t kit_ticks; // of conform

    // Of bodies, watch and top.
    const char *label, *region, *id;
    uint32_t interval_ms, count;
    bool awake, once;

    // Of the commands that serve.
    const char *bind;
    uint32_t port; // 0 for any
    bool serve, control;

    // Of load.
    flag_texts settings;
    const char *report;
    bool own_daemon;

    // Of import.
    const char *output, *unit, *up;
    bool mesh_files;

    // Of replay.
    const char *until; // digits, or NULL
} invocation;

// A command prints its result, and leaves a failure for main to report.
typedef physd_status command_function(const invocation *call, physd_error *error);

command_function command_list, command_wait, command_check, command_port, command_load,
    command_view;

// Most commands are handed a connection, which main opens and closes.
typedef physd_status connected_function(const invocation *call, physd_connection *c,
                                        physd_error *error);

connected_function command_status, command_bodies, command_pause, command_resume, command_step,
    command_stop;

command_function command_export, command_schema, command_replay, command_diff, command_conform;
command_function command_import, check_import, check_replay, check_seek;
connected_function command_snapshot, command_restore, command_seek;

// The looking tools.
connected_function command_watch, command_top, command_statistics;
command_function command_metrics, check_watch;

// ---- mention.c ----------------------------------------------------------------------------------

// A line on standard error, in which no user's text can act on the terminal.
__attribute__((format(printf, 1, 2))) void mention(const char *format, ...);

// ---- connection.c -------------------------------------------------------------------------------

// Passes on the status of a call on the connection, with the reason if it failed.
physd_status explained(const physd_connection *c, physd_status status, physd_error *error);

// Waits for the order that a call has just given, with `status`, and reports its refusal.
physd_status await_order(physd_connection *c, physd_status status, uint32_t timeout_ms,
                         physd_error *error);

// Starts a world in this process, large enough for the scene or the snapshot, which may be NULL,
// and loads that.
physd_status open_embedded(physd_options options, const char *scene_path, physd_connection **out,
                           physd_error *error);

// The poses of all bodies, or of the changed ones, by ascending slot. The caller frees them.
physd_status read_poses(physd_connection *c, bool changed, physd_pose **out, uint32_t *count,
                        physd_error *error);

// ---- forms.c: results in JSON. Each writes members of an object that is open. -------------------

void write_failure(json_writer *w, const physd_error *error);
void write_hash(json_writer *w, const physd_connection *c);
void write_state_hash(json_writer *w, uint64_t tick, uint64_t hash);
void write_saved(json_writer *w, const physd_saved *saved);
void write_world(json_writer *w, const physd_connection *c);
void write_motion(json_writer *w, const physd_motion *motion);
void write_body(json_writer *w, const physd_body_state *body);
void write_vehicle(json_writer *w, const physd_vehicle_state *vehicle,
                   const physd_wheel_state *wheels);
void write_joint(json_writer *w, const physd_joint_state *joint);
void write_pose(json_writer *w, const physd_pose *pose);
void write_contact(json_writer *w, const physd_contact *contact);
void write_event(json_writer *w, const physd_event *event);
void write_agent(json_writer *w, uint32_t agent, const physd_agent_state *a); // in port_traffic.c
void write_answer(json_writer *w, const physd_answer *answer);

const char *journal_state_name(physd_journal_state state);
const char *event_kind_name(physd_event_kind kind);
const char *body_type_name(physd_body_type type);
const char *shape_type_name(physd_shape_type type);
