// Solving contacts, eight at a time, by projected Gauss-Seidel over soft constraints. prepare.h has
// the rows, iterate.h a round over them, and impacts.h the bounces.
#include "server/features/contact/kernels/impacts.h"

INLINE void prepare_bundle(solver *s, contact_bundle *c) {
    WITH_PARTNER(c, prepare_contact, s, c);
}
INLINE void solve_batch(solver *s, contact_bundle *batch, uint32_t count) {
    iterate(s, batch, count, false);
}
INLINE void relax_batch(solver *s, contact_bundle *batch, uint32_t count) {
    iterate(s, batch, count, true);
}
INLINE void detect_bundle(solver *s, contact_bundle *c) {
    WITH_PARTNER(c, detect_hits, s, c);
}
INLINE void bounce_bundle(solver *s, contact_bundle *c) {
    WITH_PARTNER(c, bounce, s, c);
}
INLINE void conclude_bundle(solver *s, contact_bundle *c) {
    if (c->impact.pushed)
        WITH_PARTNER(c, conclude_impact, s, c);
}
INLINE void rebound_bundle(solver *s, contact_bundle *c) {
    WITH_PARTNER(c, follow_move, s, s->lags, c);
}

KERNEL(prepare_contacts, contacts, prepare_bundle)
BATCH_KERNEL(solve_contacts, contacts, solve_batch)
BATCH_KERNEL(relax_contacts, contacts, relax_batch)
KERNEL(detect_contacts, contacts, detect_bundle)
KERNEL(bounce_contacts, contacts, bounce_bundle)
KERNEL(conclude_contacts, contacts, conclude_bundle)
KERNEL(rebound_contacts, contacts, rebound_bundle)
KERNEL(store_contacts, contacts, store_contact)
KERNEL(show_contacts, contacts, show_impulses)

DEFINE_KERNELS(contact_kernels) = {
    {prepare_contacts, solve_contacts, relax_contacts, store_contacts, .show = show_contacts,
     .impacts = {detect_contacts, bounce_contacts, conclude_contacts, rebound_contacts}}};
