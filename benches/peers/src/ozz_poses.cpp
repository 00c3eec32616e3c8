// Figures as ozz-animation's multithread sample poses them: a sampling job and a local-to-model job each.
// ozz_poses.rs declares the structs and functions that are marked extern "C".

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ozz/animation/offline/animation_builder.h"
#include "ozz/animation/offline/raw_animation.h"
#include "ozz/animation/offline/raw_skeleton.h"
#include "ozz/animation/offline/skeleton_builder.h"
#include "ozz/animation/runtime/animation.h"
#include "ozz/animation/runtime/local_to_model_job.h"
#include "ozz/animation/runtime/sampling_job.h"
#include "ozz/animation/runtime/skeleton.h"
#include "ozz/base/maths/simd_math.h"
#include "ozz/base/maths/soa_transform.h"

namespace animation = ozz::animation;
namespace offline = animation::offline;

namespace {

struct Figure {
    uint32_t clip;
    animation::SamplingJob::Context context;
    std::vector<ozz::math::Float4x4> models;
};

void add_children(offline::RawSkeleton::Joint::Children& children, const int32_t* parents, int32_t count, int32_t of) {
    for (int32_t joint = of + 1; joint < count; joint++) {
        if (parents[joint] != of) continue;
        children.emplace_back();
        children.back().name = std::to_string(joint).c_str();
        children.back().transform = ozz::math::Transform::identity();
        add_children(children.back().children, parents, count, joint);
    }
}

}  // namespace

struct OzzFigures {
    ozz::unique_ptr<animation::Skeleton> skeleton;
    std::vector<ozz::unique_ptr<animation::Animation>> clips;
    std::vector<std::unique_ptr<Figure>> figures;
    // One for all figures, so that it stays in the cache.
    std::vector<ozz::math::SoaTransform> locals;
};

extern "C" {

struct Joint {
    float position[3];
    float scale;
    float rotation[4];
};

// Takes each joint's parent, or -1, in depth-first order.
OzzFigures* ozz_figures_new(const int32_t* parents, size_t count) {
    offline::RawSkeleton raw;
    add_children(raw.roots, parents, int32_t(count), -1);
    auto skeleton = offline::SkeletonBuilder()(raw);
    if (!skeleton) return nullptr;
    auto* all = new OzzFigures;
    all->locals.resize(skeleton->num_soa_joints());
    all->skeleton = std::move(skeleton);
    return all;
}

void ozz_figures_free(OzzFigures* all) { delete all; }

// Takes every joint of each of two or more evenly spaced keys. A channel that stands still gets one key.
bool ozz_figures_add_clip(OzzFigures* all, const Joint* keys, size_t count) {
    const size_t joints = all->skeleton->num_joints();
    offline::RawAnimation raw;
    raw.duration = 1;
    raw.tracks.resize(joints);
    for (size_t joint = 0; joint < joints; joint++) {
        auto& track = raw.tracks[joint];
        bool moves = false, turns = false;
        for (size_t key = 0; key < count; key++) {
            const auto& [p, scale, q] = keys[key * joints + joint];
            const float time = float(key) / float(count - 1);
            track.translations.push_back({time, {p[0], p[1], p[2]}});
            track.rotations.push_back({time, {q[0], q[1], q[2], q[3]}});
            moves |= track.translations[key].value != track.translations[0].value;
            turns |= track.rotations[key].value != track.rotations[0].value;
        }
        if (!moves) track.translations.resize(1);
        if (!turns) track.rotations.resize(1);
    }
    all->clips.push_back(offline::AnimationBuilder()(raw));
    return all->clips.back() != nullptr;
}

bool ozz_figures_add(OzzFigures* all, uint32_t clip) {
    auto figure = std::make_unique<Figure>();
    figure->clip = clip;
    figure->context.Resize(all->skeleton->num_joints());
    figure->models.resize(all->skeleton->num_joints());
    all->figures.push_back(std::move(figure));
    return clip < all->clips.size();
}

// Poses each figure at its share of its clip.
bool ozz_figures_pose(OzzFigures* all, const float* ratios, size_t count) {
    if (count != all->figures.size()) return false;
    for (size_t index = 0; index < count; index++) {
        Figure& figure = *all->figures[index];
        animation::SamplingJob sampling;
        sampling.animation = all->clips[figure.clip].get();
        sampling.context = &figure.context;
        sampling.ratio = ratios[index];
        sampling.output = {all->locals.data(), all->locals.size()};
        animation::LocalToModelJob composing;
        composing.skeleton = all->skeleton.get();
        composing.input = {all->locals.data(), all->locals.size()};
        composing.output = {figure.models.data(), figure.models.size()};
        if (!sampling.Run() || !composing.Run()) return false;
    }
    return true;
}

void ozz_figures_position(const OzzFigures* all, size_t figure, size_t joint, float* position) {
    ozz::math::Store3PtrU(all->figures.at(figure)->models.at(joint).cols[3], position);
}

}  // extern "C"
