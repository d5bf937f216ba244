// A plug-in as a later physd_law.h would make it.
#include "proto/physd_law.h"

static const physd_law future = {.version = PHYSD_LAW_VERSION + 1};

PHYSD_EXPORT_LAWS(&future);
