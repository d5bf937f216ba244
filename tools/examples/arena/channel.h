// Stands for the network: UDP on loopback, with made-up delay and loss.
//
// Time is counted in frames, and each end sends one packet in every frame. The receiver holds it
// back until it is due, or drops it. So a slow machine slows all processes alike, and changes no
// figure.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PACKET_BYTES = 8192, PACKETS_IN_FLIGHT = 32 };

typedef struct channel {
    int socket;
    uint32_t delay_frames, loss_percent, seed;
    char packets[PACKETS_IN_FLIGHT][PACKET_BYTES];
} channel;

void channel_open(channel *a, channel *b, uint32_t delay_frames, uint32_t loss_percent,
                  uint32_t seed);

// Call each once a frame, in this order. The first is false if no packet arrives in this frame.
bool channel_receive(channel *c, uint32_t frame, void *packet, size_t size);
void channel_send(const channel *c, const void *packet, size_t size);

// From 0 up to 1, and always the same for the same two numbers.
float chance(uint32_t a, uint32_t b);

// Ends the program with errno's message.
_Noreturn void die(const char *what);
