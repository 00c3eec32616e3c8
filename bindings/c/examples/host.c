// A host with its own threads and its own collisions: deltas come out, and transforms go back.
#include <inttypes.h>
#include <pthread.h>
#include <rootstep.h>
#include <stdio.h>
#include <stdlib.h>

enum { AGENTS = 1000, THREADS = 2, EVENTS = 4096 };
static const double FENCE_Z = 2.0;

// The host's own record of an agent. Commands read it where it is.
typedef struct {
    double position[3];
    double heading;
    double rate;
} Body;

typedef struct {
    RootstepCrowd crowd;
    size_t first, count;
} Job;

static void must(RootstepStatus status) {
    if (status != ROOTSTEP_OK) {
        fprintf(stderr, "error: %s\n", rootstep_last_error());
        exit(1);
    }
}

static void *run_chunks(void *argument) {
    const Job *job = argument;
    for (size_t chunk = job->first; chunk < job->count; chunk += THREADS) must(rootstep_run_chunk(job->crowd, chunk));
    return NULL;
}

static void step_on_own_threads(RootstepCrowd crowd, double dt) {
    size_t count;
    pthread_t threads[THREADS];
    Job jobs[THREADS];
    must(rootstep_begin(crowd, dt, &count));
    for (size_t i = 0; i < THREADS; i++) {
        jobs[i] = (Job){crowd, i, count};
        if (pthread_create(&threads[i], NULL, run_chunks, &jobs[i]) != 0) exit(1);
    }
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    must(rootstep_finish(crowd));
}

// Gives each body the movement that it asks for, as far as the fence, and tells the crowd where it ended up.
static void resolve(RootstepCrowd crowd, const uint64_t *ids, Body *bodies) {
    RootstepColumns columns;
    must(rootstep_columns(crowd, &columns, sizeof columns));
    for (size_t row = 0; row < columns.len; row++) {
        Body *body = &bodies[columns.user_data[row]];
        for (int axis = 0; axis < 3; axis++) body->position[axis] += columns.deltas[axis][row];
        body->heading += columns.deltas[3][row];
        if (body->position[2] > FENCE_Z) body->position[2] = FENCE_Z;
    }
    RootstepPlace place = {.position = ROOTSTEP_MEMBER_VECTOR(bodies, position),
                           .heading = ROOTSTEP_MEMBER(bodies, heading)};
    must(rootstep_write_back(crowd, ids, AGENTS, &place, sizeof place));
}

// Runs two seconds, and counts the footfalls.
static size_t run(RootstepCrowd crowd, const uint64_t *ids, Body *bodies) {
    static RootstepEvent events[EVENTS];
    size_t footfalls = 0, count;
    for (int frame = 0; frame < 60; frame++) {
        step_on_own_threads(crowd, 1.0 / 30);
        resolve(crowd, ids, bodies);
        must(rootstep_events(crowd, events, sizeof *events, EVENTS, &count));
        for (size_t i = 0; i < count; i++) footfalls += events[i].kind == ROOTSTEP_EVENT_MARKER;
    }
    return footfalls;
}

int main(void) {
    static Body bodies[AGENTS];
    static uint64_t indices[AGENTS], ids[AGENTS];
    for (int i = 0; i < AGENTS; i++) {
        bodies[i] = (Body){.position = {i, 0, 0}, .rate = 0.5 + (double)i / AGENTS};
        indices[i] = (uint64_t)i;
    }

    RootstepBank bank;
    RootstepCrowd crowd;
    uint32_t walk, controller = ROOTSTEP_APPLY_CONTROLLER;
    RootstepOptions options = {.chunk = 256, .events = EVENTS};
    must(rootstep_bank_builtin(&bank));
    must(rootstep_bank_find(bank, "walk", &walk));
    must(rootstep_crowd_new(bank, &options, sizeof options, &crowd));

    RootstepSpawn spawn = {.clip = ROOTSTEP_ALL(&walk),
                           .rate = ROOTSTEP_MEMBER(bodies, rate),
                           .position = ROOTSTEP_MEMBER_VECTOR(bodies, position),
                           .user_data = ROOTSTEP_EACH(indices)};
    RootstepSettings settings = {.apply = ROOTSTEP_ALL(&controller)};
    must(rootstep_spawn(crowd, AGENTS, &spawn, sizeof spawn, ids));
    must(rootstep_set(crowd, ids, AGENTS, &settings, sizeof settings));

    RootstepSnapshot start;
    uint64_t before, restored;
    must(rootstep_snapshot_new(crowd, &start));
    must(rootstep_hash(crowd, &before));

    size_t footfalls = run(crowd, ids, bodies);
    printf("%zu footfalls; the slowest walked %.2f m, and the fastest was held at %.2f m\n", footfalls,
           bodies[0].position[2], bodies[AGENTS - 1].position[2]);

    must(rootstep_restore(crowd, start));
    must(rootstep_hash(crowd, &restored));
    printf("rolled back to %016" PRIx64 "\n", restored);

    must(rootstep_snapshot_free(start));
    must(rootstep_crowd_free(crowd));
    must(rootstep_bank_free(bank));
    return restored == before && footfalls > 0 ? 0 : 1;
}
