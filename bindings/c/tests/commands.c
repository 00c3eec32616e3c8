// Every command and read, against travel worked out by hand.
#include "check.h"

#define Z(i) agent(crowd, ids[i]).transform.position[2]
#define X(i) agent(crowd, ids[i]).transform.position[0]

static void clips_are_switched_mixed_and_queued(void) {
    uint64_t ids[8];
    RootstepCrowd crowd = walkers(8, ids);
    uint32_t next[] = {RUN, ROOTSTEP_NONE};
    OK(rootstep_play(crowd, ids, 2,
                     SIZED(RootstepPlay, .clip = U32(DODGE), .clip_time = F64(0.5), .then = ROOTSTEP_EACH(next))));
    OK(rootstep_play(crowd, ids + 2, 1, SIZED(RootstepPlay, .clip = U32(RUN), .fade = F64(1))));
    OK(rootstep_blend(
        crowd, ids + 3, 1,
        SIZED(RootstepBlend, .clip_count = 2, .clips = U32(WALK, RUN), .weights = F64(3, 1), .sync = YES)));
    OK(rootstep_montage(crowd, ids + 4, 1, SIZED(RootstepMontage, .clip = U32(DODGE), .rate = F64(2))));
    OK(rootstep_seek(crowd, ids + 5, 1, SIZED(RootstepSeek, .clip_time = F64(0.5))));
    OK(rootstep_advance(crowd, ids + 6, 1, SIZED(RootstepSeek, .clip_time = F64(0.5))));
    OK(rootstep_set(crowd, ids + 7, 1,
                    SIZED(RootstepSettings, .rate = F64(2), .scale = F64(3), .velocity = F64(1, 0, 0))));
    CHECK(agent(crowd, ids[0]).queued == RUN && agent(crowd, ids[1]).queued == ROOTSTEP_NONE);
    CHECK(agent(crowd, ids[4]).flags == ROOTSTEP_AGENT_IN_MONTAGE);
    RootstepTransform predicted[8];
    OK(rootstep_predict(crowd, ids, 8, 1, predicted));
    OK(rootstep_step(crowd, 1));
    const double wanted[] = {2.5, 1, 2, 1.5, 2.5, 1, 1.5, 6};
    for (int i = 0; i < 8; i++) {
        NEAR(Z(i), wanted[i]);
        NEAR(predicted[i].position[2], wanted[i]);
    }
    NEAR(X(7), 1);
    NEAR(agent(crowd, ids[5]).clip_time, 0.5);
    RootstepLayer layer;
    size_t total;
    OK(rootstep_layers(crowd, ids[3], &layer, sizeof layer, 1, &total));
    CHECK(total == 2 && layer.clip == WALK && layer.weight == 0.75);
    OK(rootstep_check(crowd));
    OK(rootstep_crowd_free(crowd));
}

static void agents_are_placed_warped_and_attached(void) {
    uint64_t ids[4];
    RootstepCrowd crowd = walkers(4, ids);
    OK(rootstep_teleport(crowd, ids, 1, SIZED(RootstepPlace, .position = F64(5, 0, 0), .heading = F64(asin(1)))));
    OK(rootstep_attach(crowd, ids + 1, 1, SIZED(RootstepAttach, .driver = ROOTSTEP_ALL(ids), .offset = F64(0, 0, 2))));
    OK(rootstep_play(crowd, ids + 2, 1, SIZED(RootstepPlay, .clip = U32(DODGE))));
    OK(rootstep_warp(crowd, ids + 2, 1, SIZED(RootstepWarp, .position = F64(1, 0, 3), .window = F64(0, 0.5))));
    OK(rootstep_offset(crowd, ids + 3, 1, SIZED(RootstepOffset, .translation = U32(ROOTSTEP_OFFSET_ACCUMULATE))));
    OK(rootstep_move_by(crowd, ids + 3, 1, SIZED(RootstepMove, .by = F64(4, 0, 0))));
    OK(rootstep_step(crowd, 1));
    NEAR(X(0), 6);
    NEAR(X(1), 8);
    NEAR(X(2), 1);
    NEAR(Z(2), 4);
    NEAR(agent(crowd, ids[3]).offset.translation[0], -4);
    CHECK(agent(crowd, ids[1]).driver == ids[0]);
    OK(rootstep_detach(crowd, ids + 1, 1));
    CHECK(agent(crowd, ids[1]).driver == 0);

    double x[4], y[4], z[4], headings[4];
    RootstepInstance instances[4];
    OK(rootstep_read_visible(crowd, x, y, z, headings, 4));
    OK(rootstep_read_instances(crowd, (double[]){5, 0, 0}, instances, 4));
    NEAR(x[3], 0);
    NEAR(z[3], 1);
    NEAR(instances[0].position[0], 1);
    NEAR(instances[0].heading, asin(1));
    CHECK(instances[2].clips[0] == DODGE && instances[2].phases[0] == 1 && instances[2].scale == 1);
    RootstepColumns columns;
    OK(rootstep_columns(crowd, &columns, sizeof columns));
    CHECK(columns.headings[0] * ROOTSTEP_RADIANS_PER_HEADING == asin(1));
    OK(rootstep_crowd_free(crowd));
}

static void walls_stop_and_terrain_lifts(void) {
    uint64_t ids[2];
    RootstepCrowd crowd = walkers(2, ids);
    RootstepWorld world;
    double height, walls[] = {-5, 2, 5, 2}, heights[] = {0, 0, 0, 1, 1, 1};
    OK(rootstep_world_new(SIZED(RootstepWorldSettings, .walls = walls, .wall_count = 1, .heights = heights, .rows = 2,
                                .columns = 3, .cell = 4),
                          &world));
    OK(rootstep_world_height(world, 0, 1, &height));
    OK(rootstep_set_world(crowd, world));
    OK(rootstep_world_free(world));
    OK(rootstep_set(crowd, ids, 1, SIZED(RootstepSettings, .radius = F64(0.5))));
    OK(rootstep_step(crowd, 3));
    NEAR(height, 0.25);
    NEAR(Z(0), 1.5);
    NEAR(agent(crowd, ids[1]).transform.position[1], 0.75);
    OK(rootstep_crowd_free(crowd));
}

static void columns_and_events_show_the_last_step(void) {
    uint64_t ids[10];
    RootstepCrowd crowd = walkers(10, ids);
    RootstepColumns columns;
    RootstepEvent events[3];
    RootstepCrowdInfo info;
    double times[10];
    size_t count;
    OK(rootstep_set_user_data(crowd, ids, 10, SIZED(RootstepUserData, .user_data = ROOTSTEP_EACH(ids))));
    OK(rootstep_step(crowd, 0.5));
    OK(rootstep_columns(crowd, &columns, sizeof columns));
    OK(rootstep_read_clip_times(crowd, times, 10));
    CHECK(columns.len == 10 && columns.ids[9] == ids[9] && columns.user_data[9] == ids[9] && columns.numbers[9] == 9);
    NEAR(columns.positions[2][9], 0.5);
    NEAR(columns.deltas[2][9], 0.5);
    NEAR(columns.poses[1][9], 0.9);
    NEAR(times[9], 0.5);
    OK(rootstep_events(crowd, events, sizeof *events, 3, &count));
    OK(rootstep_crowd_info(crowd, &info, sizeof info));
    CHECK(count == 3 && events[2].agent == ids[2] && events[2].kind == ROOTSTEP_EVENT_MARKER && events[2].marker == 0);
    CHECK(info.event_count == 8 && info.events_lost == 2 && info.threads == 1);
    OK(rootstep_set_options(crowd, SIZED(RootstepOptions, .threads = 1, .skip = ROOTSTEP_SKIP_POSES)));
    OK(rootstep_columns(crowd, &columns, sizeof columns));
    CHECK(columns.deltas[0] && !columns.poses[0]);
    OK(rootstep_crowd_free(crowd));
}

static void locomotion_reaches_what_is_wanted(void) {
    RootstepBank bank;
    RootstepCrowd crowd;
    RootstepBlendSpace space;
    RootstepBlendSpaceInfo info;
    uint64_t ids[3];
    uint32_t gaits[2], left, right;
    OK(rootstep_bank_builtin(&bank));
    OK(rootstep_bank_find(bank, "walk", gaits) | rootstep_bank_find(bank, "run", gaits + 1));
    OK(rootstep_bank_find(bank, "sit_left", &left) | rootstep_bank_find(bank, "sit_right", &right));
    OK(rootstep_crowd_new(bank, SIZED(RootstepOptions, .threads = 1), &crowd));
    OK(rootstep_set_locomotion(crowd, SIZED(RootstepLocomotion, .starts_and_stops = &(bool){false})));
    OK(rootstep_spawn(crowd, 3, SIZED(RootstepSpawn, .clip = ROOTSTEP_ALL(gaits)), ids));
    OK(rootstep_blend_space_new(bank, gaits, 2, true, &space));
    OK(rootstep_blend_space_info(space, &info, sizeof info));
    OK(rootstep_steer(crowd, ids, 1, SIZED(RootstepSteer, .position = F64(3, 0, -4))));
    OK(rootstep_approach(crowd, ids + 1, 1,
                         SIZED(RootstepApproach, .position = F64(2, 0, 3), .left = U32(left), .right = U32(right))));
    OK(rootstep_blend_at(crowd, ids + 2, 1, SIZED(RootstepBlendAt, .space = space, .speed = F64(2.5))));
    CHECK(agent(crowd, ids[1]).flags & ROOTSTEP_AGENT_APPROACHING);
    OK(rootstep_step(crowd, 10));
    CHECK(hypot(X(0) - 3, Z(0) + 4) < 0.1 && fabs(Z(2) - 25) < 0.2 && fabs(info.speeds[1] - 4.2) < 0.05);
    NEAR(Z(1), 3);
    double zeros[3] = {0}, x[3] = {7, 7, 7};
    OK(rootstep_steer_rows(crowd, x, zeros, zeros, zeros, 3));
    OK(rootstep_step(crowd, 10));
    CHECK(fabs(X(0) - 7) < 0.1);
    OK(rootstep_stop_steering(crowd, ids, 1));
    CHECK(!(agent(crowd, ids[0]).flags & ROOTSTEP_AGENT_STEERED));
    OK(rootstep_blend_space_free(space) | rootstep_crowd_free(crowd) | rootstep_bank_free(bank));
}

int main(void) {
    clips_are_switched_mixed_and_queued();
    agents_are_placed_warped_and_attached();
    walls_stop_and_terrain_lifts();
    columns_and_events_show_the_last_step();
    locomotion_reaches_what_is_wanted();
    return 0;
}
