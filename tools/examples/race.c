// A racing car drives two laps of a circuit. parts/racer.c steers it.
//
//   physd tools/scenes/race.json -- build/race
#include "tools/examples/parts/racer.h"

#define PATIENCE_SECONDS 150.f

enum { LAPS = 2, SECTORS = 6 };

int main(void) {
    physd_connection *c = join_world();
    racer r = {0};
    int passed = 0;
    for (uint32_t frame = 0;
         passed < LAPS * SECTORS && (float)frame * tick_seconds(c) < PATIENCE_SECONDS; frame++) {
        next_frame(c);
        const physd_vehicle_state car = race(c, &r);
        if ((int)(r.laps * SECTORS) > passed) {
            narrate(c, "lap %d, sector %d: %3.0f km/h in gear %d, at %.0f rpm",
                    passed / SECTORS + 1, passed % SECTORS + 1, 3.6 * (double)car.speed, car.gear,
                    (double)car.rpm);
            passed++;
        }
    }
    check(c, physd_drive(c, physd_vehicle_slot(0), 0, 0, 1, 0));
    narrate(c, passed == LAPS * SECTORS ? "the car has finished" : "the car is stuck");
    return leave_world(c, passed == LAPS * SECTORS);
}
