// A contact as it is saved. All of it is a cache of the solver.
#pragma once

#include "server/state/table.h"

extern const state_record contact_caches[];
