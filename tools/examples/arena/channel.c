#include "tools/examples/arena/channel.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

_Noreturn void die(const char *what) {
    fputs("arena: ", stderr);
    perror(what);
    exit(EXIT_FAILURE);
}

// By SplitMix64's finaliser.
float chance(uint32_t a, uint32_t b) {
    uint64_t x = ((uint64_t)a << 32 | b) + 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (float)(x >> 40) / (1 << 24);
}

// On any free port, which `address` then names.
static int open_socket(struct sockaddr_in *address) {
    const struct timeval patience = {.tv_sec = 30}; // after which the other end is taken for dead
    *address = (struct sockaddr_in){AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof *address;
    const int s = socket(AF_INET, SOCK_DGRAM, 0);
    if (s < 0 || bind(s, (struct sockaddr *)address, size) != 0 ||
        getsockname(s, (struct sockaddr *)address, &size) != 0 ||
        setsockopt(s, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0)
        die("cannot open a socket");
    return s;
}

void channel_open(channel *a, channel *b, uint32_t delay_frames, uint32_t loss_percent,
                  uint32_t seed) {
    channel *ends[] = {a, b};
    struct sockaddr_in addresses[2];
    for (uint32_t i = 0; i < 2; i++) {
        ends[i]->socket = open_socket(&addresses[i]);
        ends[i]->delay_frames = delay_frames;
        ends[i]->loss_percent = loss_percent;
        ends[i]->seed = ~(2 * seed + i);
    }
    for (uint32_t i = 0; i < 2; i++)
        if (connect(ends[i]->socket, (struct sockaddr *)&addresses[!i], sizeof *addresses) != 0)
            die("cannot connect the sockets");
}

bool channel_receive(channel *c, uint32_t frame, void *packet, size_t size) {
    if (frame > 0 && recv(c->socket, c->packets[(frame - 1) % PACKETS_IN_FLIGHT], size, 0) < 0)
        die("the other end is silent");
    if (frame < c->delay_frames || 100 * chance(c->seed, frame) < (float)c->loss_percent)
        return false;
    memcpy(packet, c->packets[(frame - c->delay_frames) % PACKETS_IN_FLIGHT], size);
    return true;
}

// As on a real network, it makes no difference whether anyone is still listening.
void channel_send(const channel *c, const void *packet, size_t size) {
    (void)send(c->socket, packet, size, 0);
}
