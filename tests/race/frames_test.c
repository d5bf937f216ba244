// Readers that race a writer, and are lapped by it, only ever hold one whole frame.
#include "tests/race/race.h"
#include "tests/shm/board.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum { READERS = 2, FRAMES_TO_SEE = 1500 };

typedef struct race {
    board board;
    _Atomic uint32_t readers_done;
} race;

static void check_events(follower *f, uint64_t *next) {
    for (*next = max_u64(*next, frames_oldest_event(&f->reader)); *next < f->frame; ++*next) {
        board_row event;
        CHECK(!frames_read_event(&f->reader, *next, &event) || board_row_is(&event, *next + 1));
    }
}

static void *follow(void *argument) {
    race *r = argument;
    follower f;
    follower_open(&f, &r->board);
    uint64_t next_event = 0;
    for (uint32_t seen = 0; seen < FRAMES_TO_SEE;) {
        const uint64_t before = f.frame;
        const bool fresh = follower_follow(&f);
        CHECK(fresh ? f.frame >= before : f.frame == before);
        if (f.frame == before) {
            sched_yield();
            continue;
        }
        CHECK(follower_is_whole(&f));
        check_events(&f, &next_event);
        seen++;
    }
    frame_reader_close(&f.reader);
    r->readers_done++;
    return NULL;
}

int main(void) {
    alarm(RACE_TIMEOUT_S);
    race r = {0};
    board_open(&r.board);
    pthread_t readers[READERS];
    for (int i = 0; i < READERS; i++)
        CHECK(pthread_create(&readers[i], NULL, follow, &r) == 0);
    while (r.readers_done < READERS) {
        board_publish(&r.board);
        if (r.board.frame % 61 == 0) // on one core, lets the readers in between two frames too
            sched_yield();
    }
    for (int i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    frames_memory_release(&r.board.memory);
    return 0;
}
