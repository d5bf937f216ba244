// A short cut for the orders that a game gives by the thousand: impulses, moves, rays. They hold
// only plain values, so one pass can both check and write them, or read and check them.
#pragma once

#include "proto/ops.h"

// Does what order_check and then order_encode would, and returns the record's size. Returns 0 for
// an order that is not flat, is not good, or might not fit: those two then have the last word.
size_t order_encode_flat(const order *o, void *record, size_t capacity);

// Does what order_decode and then order_check would. After false, those two have the last word.
bool order_decode_flat(const void *record, size_t size, order *out);

// Whether every item of an array would pass its check. False also for items that are not flat.
bool flat_items_are_good(const field *f, physd_array array);
