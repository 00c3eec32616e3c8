// Runs a built-in scene and prints its hash, which is that of `rootstep run`.
#include <inttypes.h>
#include <rootstep.h>
#include <stdio.h>

static bool number(const char *text, uint64_t *value) {
    char rest;
    return text[0] != '-' && sscanf(text, "%" SCNu64 "%c", value, &rest) == 1;
}

int main(int argc, char **argv) {
    uint64_t agents, frames, seed, hash;
    if (argc != 5 || !number(argv[2], &agents) || !number(argv[3], &frames) || !number(argv[4], &seed)) {
        fputs("usage: scene NAME AGENTS FRAMES SEED\n", stderr);
        return 2;
    }
    RootstepScenario scenario = {.scene = argv[1], .agents = &agents, .frames = &frames, .seed = &seed};
    RootstepCrowd crowd;
    if (rootstep_scenario_start(&scenario, sizeof scenario, NULL, 0, &crowd) || rootstep_scenario_run(crowd) ||
        rootstep_hash(crowd, &hash)) {
        fprintf(stderr, "error: %s\n", rootstep_last_error());
        return 2;
    }
    printf("%016" PRIx64 "\n", hash);
    return rootstep_crowd_free(crowd);
}
