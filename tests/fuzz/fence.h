// Keeps an input in a folder of the process's own, since scenes and the port's lines name files.
#pragma once

// Makes the folder, under $TMPDIR, and has PHYSD_DIR name it. It goes when the process exits, but
// stays after a crash, with the files of the input that caused it.
void fence_build(void);

// In between, it is the current folder, and a path that leads out of it fails with EACCES.
void fence_enter(void);
void fence_leave(void); // empties it

const char *fence_folder(void);
