// The keeper: a small process that shares the memory of the journal's tail, waits for the daemon's
// death, and then writes the tail to its file. It is this program again, run under another name.
#pragma once

#include "server/journal/tail.h"

// Its argv[0]. It lacks "physd", so that `pkill -9 physd` spares it.
#define KEEPER_NAME "journal-keeper"

// Also has a crash of the daemon write the tail, since a container's processes die with its first.
// A failure is logged.
void keeper_start(const tail *t);

// After SIGCHLD. Starts another keeper if that one was killed.
void keeper_check(void);

// Waits for it to exit, which it does once the tail is closed.
void keeper_join(void);

// The keeper's own process.
_Noreturn void keeper_main(void);
