// A shooter's netcode: an authoritative server and four predicting clients, each a process with a
// world of its own. docs/multiplayer.md explains it.
//
//   build/arena [--seconds 30] [--delay 100] [--loss 5] [--fast] [--daemon]
//
// The delay is in milliseconds each way, and the loss in percent. With --fast it does not wait for
// the clock, and the figures are the same. With --daemon the server's world is a daemon's, which
// the tools can look into: physd -- build/arena --daemon
#include "tools/examples/arena/game.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void refuse_usage(void) {
    fputs("usage: arena [--seconds 1..3600] [--delay 0..400] [--loss 0..50] [--fast] [--daemon]\n",
          stderr);
    exit(2);
}

static uint32_t read_number(unsigned long least, unsigned long most) {
    char *end;
    const unsigned long number = strtoul(optarg, &end, 10);
    if (end == optarg || *end || number < least || number > most)
        refuse_usage();
    return (uint32_t)number;
}

static settings read_settings(int argc, char **argv) {
    static const struct option options[] = {
        {"seconds", required_argument, NULL, 's'}, {"delay", required_argument, NULL, 'd'},
        {"loss", required_argument, NULL, 'l'},    {"fast", no_argument, NULL, 'f'},
        {"daemon", no_argument, NULL, 'D'},        {0}};
    settings s = {.frames = 30 * RATE_HZ, .delay_ticks = RATE_HZ / 10, .loss_percent = 5};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == '?')
            refuse_usage();
        if (option == 's')
            s.frames = read_number(1, 3600) * RATE_HZ;
        if (option == 'd')
            s.delay_ticks = (read_number(0, 400) * RATE_HZ + 999) / 1000;
        if (option == 'l')
            s.loss_percent = read_number(0, 50);
        s.is_fast |= option == 'f';
        s.uses_daemon |= option == 'D';
    }
    if (optind < argc)
        refuse_usage();
    s.delay_ticks += s.delay_ticks == 0; // a packet is read in the next frame at the soonest
    return s;
}

int main(int argc, char **argv) {
    const settings s = read_settings(argc, argv);
    static channel to_clients[CLIENTS], to_server;
    for (uint32_t i = 0; i < CLIENTS; i++) {
        channel_open(&to_clients[i], &to_server, s.delay_ticks, s.loss_percent, i);
        const pid_t child = fork();
        if (child < 0)
            die("cannot start a client");
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGTERM); // it ends with the server
            return run_client(&s, client_players[i], &to_server);
        }
        close(to_server.socket);
    }
    int failed = run_server(&s, to_clients);
    for (int status; wait(&status) > 0;)
        failed |= status != 0;
    return failed;
}
