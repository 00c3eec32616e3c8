// Prints the most stack that scenes and figures take on each back end, and holds it to what docs/reference/c.md asks
// for.
#define _POSIX_C_SOURCE 200112L
#include <pthread.h>

#include "check.h"

enum { ASKED_FOR = 256 << 10, MOST = ASKED_FOR * 3 / 4, GIVEN = 4 << 20, PAINT = 0xA5 };

static void *run_scenes(void *options) {
    const char *scenes[] = {"plain", "fading",     "blend", "offset",     "terrain",
                            "walls", "locomotion", "city",  "controller", "montages"};
    const uint64_t agents = 600, frames = 40;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        RootstepScenario scenario = {.scene = scenes[i], .agents = &agents, .frames = &frames};
        RootstepCrowd crowd;
        OK(rootstep_scenario_start(&scenario, sizeof scenario, options, sizeof(RootstepOptions), &crowd));
        OK(rootstep_scenario_run(crowd));
        OK(rootstep_step(crowd, 1));
        OK(rootstep_crowd_free(crowd));
    }
    return NULL;
}

enum { FIGURES = 40, JOINTS = 19 };

// Walkers on a slope, which fade to a run while they plant their feet and reach.
static RootstepCrowd start_figures(const RootstepOptions *options, uint64_t *ids) {
    RootstepBank bank;
    RootstepCrowd crowd;
    uint32_t walk, run;
    RootstepReach reach = {U32(ROOTSTEP_LIMB_LEFT_HAND), F64(0, 1, 1), F64(0.2)};
    OK(rootstep_bank_builtin_with_figure(&bank));
    OK(rootstep_bank_find(bank, "walk", &walk));
    OK(rootstep_bank_find(bank, "run", &run));
    OK(rootstep_crowd_new(bank, options, sizeof *options, &crowd));
    OK(rootstep_bank_free(bank));
    OK(rootstep_spawn(crowd, FIGURES, SIZED(RootstepSpawn, .clip = U32(walk)), ids));
    OK(rootstep_set_ground(crowd, ids, FIGURES, SIZED(RootstepGround, .point = F64(0, 0, 0), .slope = F64(0, 0.2))));
    OK(rootstep_set(crowd, ids, FIGURES, SIZED(RootstepSettings, .plant_feet = YES)));
    OK(rootstep_reach(crowd, ids, FIGURES, &reach, sizeof reach));
    OK(rootstep_play(crowd, ids, FIGURES, SIZED(RootstepPlay, .clip = U32(run), .fade = F64(1))));
    return crowd;
}

static void *plant_and_reach(void *options) {
    uint64_t ids[FIGURES];
    RootstepCrowd crowd = start_figures(options, ids);
    for (int frame = 0; frame < 40; frame++) {
        OK(rootstep_step(crowd, 1.0 / 30));
    }
    OK(rootstep_crowd_free(crowd));
    return NULL;
}

// It takes no step, so that only posing is measured.
static void *pose(void *options) {
    static RootstepJoint joints[FIGURES * JOINTS];
    static RootstepMatrix matrices[FIGURES * JOINTS];
    static RootstepReachMiss misses[FIGURES];
    uint64_t ids[FIGURES];
    RootstepCrowd crowd = start_figures(options, ids);
    for (uint32_t space = ROOTSTEP_SPACE_MODEL; space <= ROOTSTEP_SPACE_WORLD; space++) {
        OK(rootstep_read_joints(crowd, ids, FIGURES, space, NULL, joints, FIGURES * JOINTS));
    }
    OK(rootstep_read_skinning(crowd, ids, FIGURES, ROOTSTEP_SPACE_WORLD, NULL, matrices, FIGURES * JOINTS));
    OK(rootstep_reach_misses(crowd, ids, FIGURES, ROOTSTEP_LIMB_LEFT_HAND, misses, sizeof *misses));
    OK(rootstep_crowd_free(crowd));
    return NULL;
}

// Paints a thread's stack, and sees how much of the paint has gone. The stack grows downward.
static size_t stack_used(void *(*work)(void *), RootstepOptions options) {
    void *stack;
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(!posix_memalign(&stack, 1 << 16, GIVEN));
    memset(stack, PAINT, GIVEN);
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstack(&attributes, stack, GIVEN));
    CHECK(!pthread_create(&thread, &attributes, work, &options) && !pthread_join(thread, NULL));
    size_t untouched = 0;
    while (((unsigned char *)stack)[untouched] == PAINT) {
        untouched++;
    }
    free(stack);
    return GIVEN - untouched;
}

int main(void) {
    const char *names[] = {"auto", "scalar", "portable", "avx2", "avx512"};
    RootstepCrowd probe = walkers(0, NULL);
    for (uint32_t backend = ROOTSTEP_BACKEND_AUTO; backend <= ROOTSTEP_BACKEND_AVX512; backend++) {
        RootstepOptions options = {.threads = 1, .events = 4096, .backend = backend};
        if (rootstep_set_options(probe, &options, sizeof options) == ROOTSTEP_OK) {
            size_t scenes = stack_used(run_scenes, options);
            size_t limbs = stack_used(plant_and_reach, options);
            size_t poses = stack_used(pose, options);
            printf("%s: KiB of stack: %zu for scenes, %zu to plant and reach, %zu to pose\n", names[backend],
                   scenes >> 10, limbs >> 10, poses >> 10);
            CHECK(scenes < MOST && limbs < MOST && poses < MOST);
        }
    }
    return rootstep_crowd_free(probe);
}
