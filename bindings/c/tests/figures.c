// Skeletons, poses, planted feet and reaching.
#include "check.h"

// In centimetres. It goes 1 m along +Z in a second, with the limb A turned a quarter about Z, so that it points up.
#define BONE(name, x) "JOINT " name " { OFFSET " x " 0 0 CHANNELS 1 Zrotation\n"
#define TIP "End Site { OFFSET 0 0 1 } } } }\n"
#define LIMB(name, sign) BONE(name "1", sign "20") BONE(name "2", sign "30") BONE(name "3", sign "25") TIP
#define TOP "HIERARCHY\nROOT Hips { OFFSET 0 0 0 CHANNELS 3 Xposition Yposition Zposition\n"
#define MOTION "}\nMOTION\nFrames: 2\nFrame Time: 1\n0 100 0 90 0 0 0 0 0\n0 100 100 90 0 0 0 0 0\n"
static const char RIG[] = TOP LIMB("A", "") LIMB("B", "-") MOTION;

enum { RIG_JOINTS = 7, BUILTIN_JOINTS = 19 };

static const RootstepNewLimb ARMS[] = {{.limb = ROOTSTEP_LIMB_LEFT_HAND, .end = "A3"},
                                       {ROOTSTEP_LIMB_RIGHT_HAND, "B1", "B2", "B3"}};

static RootstepClipSettings rig_settings(void) {
    static const double unit = 0.01;
    static const bool yes = true;
    return (RootstepClipSettings){.unit = &unit, .up = "y", .skeleton = &yes, .limbs = ARMS, .limb_count = 2};
}

static RootstepStatus add_rig(RootstepClips clips, const char *name, RootstepClipSettings settings, size_t size) {
    return rootstep_clips_add_bytes(clips, name, (const uint8_t *)RIG, strlen(RIG), &settings, size);
}

enum { RIGGED, FAST, BARE, OTHER };

static RootstepBank rig_bank(void) {
    RootstepClips clips;
    RootstepBank bank, builtin;
    RootstepClipSettings settings = rig_settings();
    OK(rootstep_clips_new(&clips));
    OK(add_rig(clips, "rig.bvh", settings, sizeof settings));
    settings.speed = &(double){2};
    OK(add_rig(clips, "fast.bvh", settings, sizeof settings));
    // A program that was compiled before `speed` and `skeleton` gets neither.
    OK(add_rig(clips, "bare.bvh", settings, offsetof(RootstepClipSettings, speed)));
    OK(rootstep_bank_builtin_with_figure(&builtin));
    OK(rootstep_clips_add_clip(clips, builtin, 0, "other"));
    OK(rootstep_bank_new(clips, &bank));
    OK(rootstep_clips_free(clips));
    OK(rootstep_bank_free(builtin));
    return bank;
}

static RootstepCrowd crowd_of(RootstepBank bank, uint32_t clip, size_t count, uint64_t *ids) {
    RootstepCrowd crowd;
    OK(rootstep_crowd_new(bank, SIZED(RootstepOptions, .threads = 1), &crowd));
    OK(rootstep_spawn(crowd, count, SIZED(RootstepSpawn, .clip = U32(clip)), ids));
    return crowd;
}

static bool is_at(RootstepJoint joint, double x, double y, double z) {
    return hypot(hypot(joint.position[0] - x, joint.position[1] - y), joint.position[2] - z) < 1e-3;
}

static void a_figure_has_the_joints_and_limbs_of_its_file(RootstepBank bank) {
    const RootstepFigure wanted[] = {{RIG_JOINTS, RIGGED}, {RIG_JOINTS, RIGGED}, {0, ROOTSTEP_NONE}, {19, OTHER}};
    for (uint32_t clip = RIGGED; clip <= OTHER; clip++) {
        RootstepFigure figure;
        OK(rootstep_clip_figure(bank, clip, &figure, sizeof figure));
        CHECK(figure.joint_count == wanted[clip].joint_count && figure.first_clip == wanted[clip].first_clip);
    }
    RootstepJointInfo joint;
    OK(rootstep_clip_joint(bank, RIGGED, 0, &joint, sizeof joint));
    CHECK(is(joint.name, "Hips") && joint.parent == ROOTSTEP_NONE);
    OK(rootstep_clip_joint(bank, RIGGED, 5, &joint, sizeof joint));
    CHECK(is(joint.name, "B2") && joint.parent == 4 && is_at(joint.rest, -0.3, 0, 0));
    FAILS(rootstep_clip_joint(bank, RIGGED, 7, &joint, sizeof joint), ROOTSTEP_INVALID_ARGUMENT, "it has 7");
    FAILS(rootstep_clip_joint(bank, BARE, 0, &joint, sizeof joint), ROOTSTEP_INVALID_ARGUMENT, "it has 0");

    uint32_t limb[3];
    OK(rootstep_clip_limb(bank, RIGGED, ROOTSTEP_LIMB_LEFT_HAND, limb));
    CHECK(limb[0] == 1 && limb[1] == 2 && limb[2] == 3);
    OK(rootstep_clip_limb(bank, RIGGED, ROOTSTEP_LIMB_RIGHT_HAND, limb));
    CHECK(limb[0] == 4 && limb[1] == 5 && limb[2] == 6);
    OK(rootstep_clip_limb(bank, BARE, ROOTSTEP_LIMB_LEFT_HAND, limb));
    CHECK(limb[0] == ROOTSTEP_NONE && limb[2] == ROOTSTEP_NONE);
    FAILS(rootstep_clip_limb(bank, RIGGED, 4, limb), ROOTSTEP_INVALID_ARGUMENT, "4 is not a limb");
    FAILS(rootstep_clip_limb(bank, RIGGED, 0, NULL), ROOTSTEP_INVALID_ARGUMENT, "`joints` is null");
}

static void a_limb_needs_its_end_or_all_three_joints(void) {
    RootstepClips clips;
    RootstepClipSettings settings = rig_settings();
    OK(rootstep_clips_new(&clips));
    settings.limb_count = 1;
    settings.limbs = &(RootstepNewLimb){.upper = "A1", .end = "A3"};
    FAILS(add_rig(clips, "a.bvh", settings, sizeof settings), ROOTSTEP_INVALID_ARGUMENT, "middle` is null");
    settings.limbs = NULL;
    FAILS(add_rig(clips, "a.bvh", settings, sizeof settings), ROOTSTEP_INVALID_ARGUMENT, "`limbs` is null");
    OK(rootstep_clips_free(clips));
}

static void speed_retimes_a_clip_and_earlier_structs_are_not_overrun(RootstepBank bank) {
    RootstepClipInfo info;
    RootstepClipSource source;
    OK(rootstep_clip_info(bank, FAST, &info, sizeof info));
    OK(rootstep_clip_source(bank, FAST, &source, sizeof source));
    NEAR(info.duration, 0.5);
    CHECK(source.speed == 2 && info.foot_slide == -1);
    info.foot_slide = source.speed = 7;
    OK(rootstep_clip_info(bank, BARE, &info, offsetof(RootstepClipInfo, foot_slide)));
    OK(rootstep_clip_source(bank, BARE, &source, offsetof(RootstepClipSource, speed)));
    NEAR(info.duration, 1);
    CHECK(info.foot_slide == 7 && source.speed == 7);
}

static void joints_are_where_their_offsets_add_up_to(RootstepBank bank) {
    uint64_t ids[2];
    RootstepCrowd crowd = crowd_of(bank, RIGGED, 2, ids);
    RootstepJoint joints[2 * RIG_JOINTS];
    RootstepMatrix matrices[2 * RIG_JOINTS];
    OK(rootstep_teleport(crowd, ids + 1, 1, SIZED(RootstepPlace, .position = F64(5, 0, 0), .heading = F64(acos(0)))));
    OK(rootstep_step(crowd, 0.5));

    OK(rootstep_read_joints(crowd, ids, 2, ROOTSTEP_SPACE_LOCAL, NULL, joints, 14));
    CHECK(is_at(joints[3], 0.25, 0, 0) && joints[3].scale == 1);
    NEAR(joints[1].rotation[2] * joints[1].rotation[3], 0.5);
    OK(rootstep_read_joints(crowd, ids, 2, ROOTSTEP_SPACE_MODEL, NULL, joints, 14));
    CHECK(is_at(joints[3], 0.2, 1.55, 0) && is_at(joints[RIG_JOINTS + 6], -0.75, 1, 0));
    // The second faces +X, so its left is -Z.
    OK(rootstep_read_joints(crowd, ids, 2, ROOTSTEP_SPACE_WORLD, (double[]){1, 0, 0}, joints, 14));
    CHECK(is_at(joints[3], -0.8, 1.55, 0.5) && is_at(joints[RIG_JOINTS + 3], 4.5, 1.55, -0.2));

    // At rest A3 is 0.75 m along +X from the hips. Its matrix takes that point to the posed joint, and +X to +Y.
    RootstepJointInfo hips;
    OK(rootstep_clip_joint(bank, RIGGED, 0, &hips, sizeof hips));
    OK(rootstep_read_skinning(crowd, ids, 2, ROOTSTEP_SPACE_WORLD, NULL, matrices, 14));
    const float *rest = hips.rest.position;
    for (int axis = 0; axis < 3; axis++) {
        const float *row = matrices[3].rows[axis];
        const double wanted[] = {0.2, 1.55, 0.5};
        NEAR(row[0] * (rest[0] + 0.75) + row[1] * rest[1] + row[2] * rest[2] + row[3], wanted[axis]);
        NEAR(row[0], axis == 1 ? 1.0 : 0.0);
    }
    OK(rootstep_crowd_free(crowd));
}

static void a_pose_that_cannot_be_given_is_refused(RootstepBank bank) {
    uint64_t ids[3];
    RootstepCrowd crowd = crowd_of(bank, RIGGED, 1, ids);
    OK(rootstep_spawn(crowd, 2, SIZED(RootstepSpawn, .clip = ROOTSTEP_EACH(((uint32_t[]){OTHER, BARE}))), ids + 1));
    RootstepJoint joints[2 * RIG_JOINTS];
    RootstepMatrix matrices[RIG_JOINTS];
    const RootstepStatus invalid = ROOTSTEP_INVALID_ARGUMENT;
    const uint32_t model = ROOTSTEP_SPACE_MODEL;
    FAILS(rootstep_read_joints(crowd, ids, 1, model, NULL, joints, 6), invalid, "holds 6 joints");
    FAILS(rootstep_read_joints(crowd, ids, 1, model, NULL, joints, 8), invalid, "holds 8 joints");
    FAILS(rootstep_read_joints(crowd, ids, 1, model, NULL, NULL, 7), invalid, "`joints` is null");
    FAILS(rootstep_read_joints(crowd, NULL, 1, model, NULL, joints, 7), invalid, "`ids` is null");
    FAILS(rootstep_read_joints(crowd, ids, 1, 3, NULL, joints, 7), invalid, "3 is not a space");
    FAILS(rootstep_read_joints(crowd, ids, 1, model, (double[3]){0}, joints, 7), invalid, "`origin`");
    FAILS(rootstep_read_joints(crowd, ids, 2, model, NULL, joints, 14), invalid, "another figure");
    FAILS(rootstep_read_joints(crowd, ids + 2, 1, model, NULL, joints, 7), invalid, "no skeleton");
    CHECK(rootstep_read_joints(crowd, &(uint64_t){0}, 1, model, NULL, joints, 7) == ROOTSTEP_UNKNOWN_AGENT);
    FAILS(rootstep_read_skinning(crowd, ids, 1, model, NULL, matrices, 6), invalid, "holds 6 joints");
    FAILS(rootstep_read_skinning(crowd, ids, 1, model, NULL, NULL, 7), invalid, "`matrices` is null");
    FAILS(rootstep_read_skinning(crowd, ids, 1, ROOTSTEP_SPACE_LOCAL, NULL, matrices, 7), invalid, "no local space");
    OK(rootstep_read_joints(crowd, NULL, 0, model, NULL, NULL, 0));

    uint64_t before = hash(crowd);
    FAILS(rootstep_set(crowd, ids + 1, 2, SIZED(RootstepSettings, .plant_feet = YES)), invalid, "no skeleton");
    RootstepReach reach = {.limb = U32(ROOTSTEP_LIMB_LEFT_HAND)};
    FAILS(rootstep_reach(crowd, ids, 1, &reach, sizeof reach), invalid, "`position` is null");
    reach.position.data = (double[]){0, 1, 0};
    FAILS(rootstep_reach(crowd, ids, 3, &reach, sizeof reach), invalid, "no skeleton");
    FAILS(rootstep_stop_reaching(crowd, ids, 1, NULL, 0), invalid, "`limb` is null");
    FAILS(rootstep_reach_misses(crowd, ids, 1, 0, NULL, sizeof(RootstepReachMiss)), invalid, "`misses` is null");
    CHECK(hash(crowd) == before);
    OK(rootstep_crowd_free(crowd));
}

static void a_hand_reaches_as_far_as_its_arm_is_long(RootstepBank bank) {
    uint64_t ids[3];
    RootstepCrowd crowd = crowd_of(bank, RIGGED, 3, ids);
    RootstepJoint joints[3 * RIG_JOINTS];
    RootstepReachMiss misses[3];
    // The shoulder is at (0.2, 1, 0), and the arm is 0.55 m long.
    const double points[][3] = {{0.2, 1.1, 0.3}, {0.2, 1, 2}};
    RootstepReach reach = {U32(ROOTSTEP_LIMB_LEFT_HAND), ROOTSTEP_EACH_VECTOR(points), F64(0.25)};
    OK(rootstep_set(crowd, ids, 3, SIZED(RootstepSettings, .rate = F64(0))));
    OK(rootstep_reach(crowd, ids, 2, &reach, sizeof reach));
    OK(rootstep_read_joints(crowd, ids, 3, ROOTSTEP_SPACE_WORLD, NULL, joints, 21));
    CHECK(is_at(joints[3], 0.2, 1.55, 0));
    OK(rootstep_step(crowd, 0.5));
    OK(rootstep_read_joints(crowd, ids, 3, ROOTSTEP_SPACE_WORLD, NULL, joints, 21));
    CHECK(is_at(joints[3], 0.2, 1.1, 0.3) && is_at(joints[RIG_JOINTS + 3], 0.2, 1, 0.55));
    OK(rootstep_reach_misses(crowd, ids, 3, ROOTSTEP_LIMB_LEFT_HAND, misses, sizeof *misses));
    CHECK(misses[0].reaching && misses[1].reaching && !misses[2].reaching);
    NEAR(misses[0].miss[2], 0);
    NEAR(misses[1].miss[2], 2 - 0.55);

    OK(rootstep_stop_reaching(crowd, ids, 3, SIZED(RootstepStopReaching, .limb = reach.limb, .fade = F64(0.25))));
    OK(rootstep_read_joints(crowd, ids, 3, ROOTSTEP_SPACE_WORLD, NULL, joints, 21));
    CHECK(is_at(joints[3], 0.2, 1.1, 0.3));
    OK(rootstep_step(crowd, 0.5));
    OK(rootstep_read_joints(crowd, ids, 3, ROOTSTEP_SPACE_WORLD, NULL, joints, 21));
    CHECK(is_at(joints[3], 0.2, 1.55, 0));
    OK(rootstep_crowd_free(crowd));
}

// The ball of the left foot, in the world. On level ground it is 2.5 cm high.
static RootstepJoint left_toe(RootstepCrowd crowd, uint64_t id) {
    RootstepJoint joints[BUILTIN_JOINTS];
    OK(rootstep_read_joints(crowd, &id, 1, ROOTSTEP_SPACE_WORLD, NULL, joints, BUILTIN_JOINTS));
    return joints[14];
}

static void a_planted_foot_stands_on_the_slope(RootstepBank builtin) {
    uint32_t idle;
    uint64_t ids[2];
    OK(rootstep_bank_find(builtin, "idle", &idle));
    RootstepCrowd crowd = crowd_of(builtin, idle, 2, ids);
    OK(rootstep_set_ground(crowd, ids, 2, SIZED(RootstepGround, .point = F64(0, 0, 0), .slope = F64(0.2, 0))));
    OK(rootstep_set(crowd, ids, 1, SIZED(RootstepSettings, .plant_feet = YES)));
    OK(rootstep_set(crowd, ids + 1, 1, &(RootstepSettings){.plant_feet = YES}, offsetof(RootstepSettings, plant_feet)));
    OK(rootstep_step(crowd, 1));
    CHECK(agent(crowd, ids[0]).flags & ROOTSTEP_AGENT_PLANTS_FEET);
    CHECK(!(agent(crowd, ids[1]).flags & ROOTSTEP_AGENT_PLANTS_FEET));
    RootstepJoint planted = left_toe(crowd, ids[0]);
    CHECK(fabs(planted.position[1] - (0.025 + 0.2 * planted.position[0])) < 3e-3);
    CHECK(fabs(left_toe(crowd, ids[1]).position[1] - 0.025) < 3e-3);
    OK(rootstep_crowd_free(crowd));
}

static void a_foot_is_on_the_ground_in_its_contacts(RootstepBank builtin) {
    uint32_t walk;
    uint64_t id;
    size_t total;
    RootstepContact contact;
    RootstepClipInfo info;
    OK(rootstep_bank_find(builtin, "walk", &walk));
    OK(rootstep_clip_info(builtin, walk, &info, sizeof info));
    CHECK(info.foot_slide >= 0 && info.foot_slide < 0.1);
    OK(rootstep_clip_contacts(builtin, walk, ROOTSTEP_LIMB_LEFT_HAND, NULL, 0, &total));
    CHECK(total == 0);
    OK(rootstep_clip_contacts(builtin, walk, ROOTSTEP_LIMB_LEFT_FOOT, NULL, 0, &total));
    CHECK(total >= 1);
    FAILS(rootstep_clip_contacts(builtin, walk, 0, NULL, 1, &total), ROOTSTEP_INVALID_ARGUMENT, "`contacts` is null");
    OK(rootstep_clip_contacts(builtin, walk, ROOTSTEP_LIMB_LEFT_FOOT, &contact, 1, &total));
    RootstepCrowd crowd = crowd_of(builtin, walk, 1, &id);
    CHECK(contact.start < contact.end);
    OK(rootstep_step(crowd, (contact.start + contact.end) / 2));
    CHECK(fabs(left_toe(crowd, id).position[1] - 0.025) < 3e-3);
    OK(rootstep_crowd_free(crowd));
}

int main(void) {
    RootstepBank bank = rig_bank(), builtin;
    OK(rootstep_bank_builtin_with_figure(&builtin));
    a_figure_has_the_joints_and_limbs_of_its_file(bank);
    a_limb_needs_its_end_or_all_three_joints();
    speed_retimes_a_clip_and_earlier_structs_are_not_overrun(bank);
    joints_are_where_their_offsets_add_up_to(bank);
    a_pose_that_cannot_be_given_is_refused(bank);
    a_hand_reaches_as_far_as_its_arm_is_long(bank);
    a_planted_foot_stands_on_the_slope(builtin);
    a_foot_is_on_the_ground_in_its_contacts(builtin);
    return rootstep_bank_free(bank) || rootstep_bank_free(builtin);
}
