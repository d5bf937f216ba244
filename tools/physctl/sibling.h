// Starting physd from physctl.
#pragma once

// Turns the process into the physd beside this program, which is of the same build, or else into
// one in $PATH. `words` ends with NULL. It returns only if there is neither, with errno set.
void become_physd(const char *const *words);
