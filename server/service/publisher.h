// Owns the state segment, and turns what changed in the world into frames there.
#pragma once

#include "proto/messages.h"
#include "server/service/service.h"
#include "shm/frame_writer.h"

typedef struct publisher {
    world *world;
    frames_memory memory;
    int descriptor; // or -1
    state_layout layout;
    state_header *header;
    frame_writer frames;
    frame_summary summary; // of the last frame; the service fills in what the world does not know

    peer_row peers[MAX_PEERS];
    bool peer_changed[MAX_PEERS];
    uint32_t changed_peers[MAX_PEERS];
    uint32_t changed_peer_count;
} publisher;

// `p` begins zeroed. It must be closed even after a failure.
physd_status publisher_open(publisher *p, world *w, const service_config *config,
                            physd_error *error);
void publisher_close(publisher *p);

void publisher_set_peer(publisher *p, uint32_t peer_index, peer_row row);

void publisher_publish(publisher *p);
