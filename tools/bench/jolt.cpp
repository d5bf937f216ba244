// Jolt as the benchmark's peer: one thread, one collision step, its default iterations.
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Character/CharacterVirtual.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/CollideShape.h>
#include <Jolt/Physics/Collision/CollisionCollectorImpl.h>
#include <Jolt/Physics/Collision/GroupFilterTable.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/CylinderShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/ShapeCast.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/PointConstraint.h>
#include <Jolt/Physics/Constraints/SwingTwistConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/Vehicle/VehicleCollisionTester.h>
#include <Jolt/Physics/Vehicle/WheeledVehicleController.h>
#include <Jolt/RegisterTypes.h>

#include "tools/bench/stage.h"

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <vector>

using namespace JPH;

namespace {

[[noreturn]] void die(const char *why) {
    std::fprintf(stderr, "bench: Jolt: %s\n", why);
    std::exit(EXIT_FAILURE);
}

Vec3 to_jolt(physd_vec3 v) {
    return {v.x, v.y, v.z};
}

RVec3 to_jolt(physd_point p) {
    return {Real(p.x), Real(p.y), Real(p.z)};
}

// ---- Shapes -------------------------------------------------------------------------------------

template <typename Item> const Item &item(const physd_array &array, uint32_t index) {
    return static_cast<const Item *>(array.items)[index];
}

ShapeRefC finish(const ShapeSettings &settings) {
    const ShapeSettings::ShapeResult result = settings.Create();
    if (result.HasError())
        die(result.GetError().c_str());
    return result.Get();
}

ShapeRefC finish_convex(ConvexShapeSettings &&settings) {
    settings.SetDensity(STAGE_DENSITY);
    return finish(settings);
}

ShapeRefC make_mesh(const physd_shape_def &def) {
    VertexList vertices;
    IndexedTriangleList triangles;
    for (uint32_t i = 0; i < def.vertices.count; i++) {
        const auto &v = item<physd_vec3>(def.vertices, i);
        vertices.emplace_back(v.x, v.y, v.z);
    }
    for (uint32_t i = 0; i < def.triangles.count; i++) {
        const uint32_t *corners = item<physd_triangle>(def.triangles, i).corners;
        triangles.emplace_back(corners[0], corners[1], corners[2], 0);
    }
    return finish(MeshShapeSettings(vertices, triangles));
}

ShapeRefC make_shape(const physd_shape_def &def) {
    switch (def.type) {
    case PHYSD_SHAPE_SPHERE:
        return finish_convex(SphereShapeSettings(def.radius));
    case PHYSD_SHAPE_BOX:
        return finish_convex(BoxShapeSettings(to_jolt(def.size) / 2));
    case PHYSD_SHAPE_CAPSULE:
        return finish_convex(CapsuleShapeSettings(def.height / 2 - def.radius, def.radius));
    case PHYSD_SHAPE_CYLINDER:
        return finish_convex(CylinderShapeSettings(def.height / 2, def.radius));
    case PHYSD_SHAPE_HULL: {
        Array<Vec3> points;
        for (uint32_t i = 0; i < def.points.count; i++)
            points.push_back(to_jolt(item<physd_vec3>(def.points, i)));
        return finish_convex(ConvexHullShapeSettings(points));
    }
    case PHYSD_SHAPE_MESH:
        return make_mesh(def);
    default:
        die("the stage has a kind of shape that this runner does not");
    }
}

// ---- The world ----------------------------------------------------------------------------------

// Static and moving bodies are in separate trees, as Jolt's manual advises. So are hitboxes, which
// collide with nothing. Walkers are in the tree of the moving.
enum layer : uint8_t { STILL, MOVING, HITBOX, TREE_COUNT, WALKER = TREE_COUNT, LAYER_COUNT };

struct all_but_walkers : ObjectLayerFilter {
    bool ShouldCollide(ObjectLayer of) const override {
        return of != WALKER;
    }
};

// Ample for every scene: a step that runs out of any of them ends the benchmark.
constexpr uint32_t MAX_PAIRS = 1 << 18, MAX_CONTACTS = 1 << 18;
constexpr size_t SCRATCH_BYTES = size_t(1) << 29;

struct jolt_world {
    const stage *scene = nullptr;
    BroadPhaseLayerInterfaceTable trees{LAYER_COUNT, TREE_COUNT};
    ObjectLayerPairFilterTable pairs{LAYER_COUNT};
    std::optional<ObjectVsBroadPhaseLayerFilterTable> tree_filter;
    TempAllocatorImpl scratch{SCRATCH_BYTES};
    JobSystemSingleThreaded jobs{cMaxPhysicsJobs};
    PhysicsSystem system;
    ShapeRefC probe;
    std::vector<BodyID> ids;
    std::vector<Ref<CharacterVirtual>> walkers;
    std::vector<TwoBodyConstraint *> joints;
    std::vector<Ref<VehicleConstraint>> cars;

    BodyInterface &bodies() {
        return system.GetBodyInterfaceNoLock();
    }
};

jolt_world &world_of(void *world) {
    return *static_cast<jolt_world *>(world);
}

void start_jolt() {
    if (Factory::sInstance != nullptr)
        return;
    RegisterDefaultAllocator();
    Factory::sInstance = new Factory;
    RegisterTypes();
}

// Its inner body is what rays and the other walkers meet.
void add_walker(jolt_world &w, const stage_body &body, const Shape *capsule) {
    CharacterVirtualSettings settings;
    settings.mShape = settings.mInnerBodyShape = capsule;
    settings.mInnerBodyLayer = WALKER;
    settings.mMaxSlopeAngle = DegreesToRadians(45);
    w.walkers.emplace_back(
        new CharacterVirtual(&settings, to_jolt(body.position), Quat::sIdentity(), &w.system));
    w.ids.push_back(w.walkers.back()->GetInnerBodyID());
}

// One group, in which each body is a subgroup.
Ref<GroupFilterTable> keep_jointed_apart(const stage &s) {
    if (s.passes_through || s.joint_count == 0)
        return nullptr;
    Ref<GroupFilterTable> filter = new GroupFilterTable(s.body_count);
    for (uint32_t i = 0; i < s.joint_count; i++)
        filter->DisableCollision(s.joints[i].a, s.joints[i].b);
    return filter;
}

void add_bodies(jolt_world &w, const stage &s) {
    ShapeRefC shapes[STAGE_MAX_SHAPES];
    for (uint32_t i = 0; i < s.shape_count; i++)
        shapes[i] = make_shape(s.shapes[i]);
    w.probe = shapes[s.probe];
    const Ref<GroupFilterTable> filter = keep_jointed_apart(s);
    const uint32_t count = s.first_walker != 0 ? s.first_walker : s.body_count;
    for (uint32_t i = 0; i < count; i++) {
        const stage_body &body = s.bodies[i];
        const physd_quat q = body.rotation;
        BodyCreationSettings settings(shapes[body.shape], to_jolt(body.position),
                                      Quat(q.x, q.y, q.z, q.w),
                                      body.is_static ? EMotionType::Static : EMotionType::Dynamic,
                                      body.is_static ? STILL : MOVING);
        settings.mFriction = STAGE_FRICTION;
        settings.mLinearDamping = settings.mAngularDamping = 0;
        settings.mAllowSleeping = s.sleeps;
        settings.mCollisionGroup = CollisionGroup(filter, 0, i);
        if (stage_is_hitbox(&s, i)) { // a static body is the cheapest to teleport
            settings.mMotionType = EMotionType::Static;
            settings.mObjectLayer = HITBOX;
        }
        if (stage_is_car(&s, i)) {
            settings.mOverrideMassProperties = EOverrideMassProperties::CalculateInertia;
            settings.mMassPropertiesOverride.mMass = STAGE_CAR_MASS;
        }
        w.ids.push_back(w.bodies().CreateBody(settings)->GetID());
    }
    std::vector<BodyID> batch = w.ids; // adding shuffles it
    w.bodies().AddBodiesFinalize(batch.data(), int(count),
                                 w.bodies().AddBodiesPrepare(batch.data(), int(count)),
                                 EActivation::Activate);
    for (uint32_t i = count; i < s.body_count; i++)
        add_walker(w, s.bodies[i], shapes[s.bodies[i].shape]);
}

Ref<TwoBodyConstraintSettings> make_joint(const stage_joint &joint) {
    const RVec3 anchor = to_jolt(joint.anchor);
    const Vec3 axis = to_jolt(joint.axis);
    if (joint.kind == STAGE_BALL) {
        auto *ball = new PointConstraintSettings;
        ball->mPoint1 = ball->mPoint2 = anchor;
        return ball;
    }
    if (joint.kind == STAGE_KNEE) {
        auto *knee = new HingeConstraintSettings;
        knee->mPoint1 = knee->mPoint2 = anchor;
        knee->mHingeAxis1 = knee->mHingeAxis2 = axis;
        knee->mNormalAxis1 = knee->mNormalAxis2 = axis.GetNormalizedPerpendicular();
        knee->mLimitsMin = joint.lower;
        knee->mLimitsMax = joint.upper;
        return knee;
    }
    auto *shoulder = new SwingTwistConstraintSettings;
    shoulder->mPosition1 = shoulder->mPosition2 = anchor;
    shoulder->mTwistAxis1 = shoulder->mTwistAxis2 = axis;
    shoulder->mPlaneAxis1 = shoulder->mPlaneAxis2 = axis.GetNormalizedPerpendicular();
    shoulder->mNormalHalfConeAngle = shoulder->mPlaneHalfConeAngle = joint.cone;
    shoulder->mTwistMinAngle = joint.lower;
    shoulder->mTwistMaxAngle = joint.upper;
    return shoulder;
}

void start_motor(const stage_joint &joint, TwoBodyConstraint *constraint) {
    const MotorSettings muscle(STAGE_MUSCLE_HZ, 1);
    if (joint.kind == STAGE_KNEE) {
        auto *knee = static_cast<HingeConstraint *>(constraint);
        knee->GetMotorSettings() = muscle;
        knee->SetMotorState(EMotorState::Position);
        return;
    }
    auto *shoulder = static_cast<SwingTwistConstraint *>(constraint);
    shoulder->GetSwingMotorSettings() = shoulder->GetTwistMotorSettings() = muscle;
    shoulder->SetSwingMotorState(EMotorState::Position);
    shoulder->SetTwistMotorState(EMotorState::Position);
}

// Its wheels are rays, which are the quickest that Jolt has.
void add_car(jolt_world &w, BodyID body) {
    VehicleConstraintSettings settings;
    auto *controller = new WheeledVehicleControllerSettings;
    settings.mController = controller;
    for (uint32_t i = 0; i < 4; i++) {
        auto *wheel = new WheelSettingsWV;
        wheel->mPosition = to_jolt(stage_wheel(i)) + Vec3(0, STAGE_WHEEL_TRAVEL, 0);
        wheel->mSuspensionMinLength = 0;
        wheel->mSuspensionMaxLength = 1.65f * STAGE_WHEEL_TRAVEL;
        wheel->mRadius = STAGE_WHEEL_RADIUS;
        wheel->mMaxSteerAngle = i < 2 ? STAGE_CAR_LOCK : 0;
        settings.mWheels.emplace_back(wheel);
    }
    for (int left = 0; left < 4; left += 2) {
        VehicleDifferentialSettings &differential = controller->mDifferentials.emplace_back();
        VehicleAntiRollBar &bar = settings.mAntiRollBars.emplace_back();
        differential.mLeftWheel = bar.mLeftWheel = left;
        differential.mRightWheel = bar.mRightWheel = left + 1;
        differential.mEngineTorqueRatio = 0.5f;
    }
    auto *car =
        new VehicleConstraint(*w.system.GetBodyLockInterfaceNoLock().TryGetBody(body), settings);
    car->SetVehicleCollisionTester(new VehicleCollisionTesterRay(MOVING));
    w.system.AddConstraint(car);
    w.system.AddStepListener(car);
    w.cars.emplace_back(car);
}

void *create(const stage *s, uint32_t /*threads*/) {
    start_jolt();
    auto *w = new jolt_world;
    w->scene = s;
    for (const layer tree : {STILL, MOVING, HITBOX})
        w->trees.MapObjectToBroadPhaseLayer(tree, BroadPhaseLayer(tree));
    w->trees.MapObjectToBroadPhaseLayer(WALKER, BroadPhaseLayer(MOVING));
    if (!s->passes_through) {
        w->pairs.EnableCollision(MOVING, STILL);
        w->pairs.EnableCollision(MOVING, MOVING);
        w->pairs.EnableCollision(MOVING, WALKER);
    }
    w->tree_filter.emplace(w->trees, TREE_COUNT, w->pairs, LAYER_COUNT);
    w->system.Init(s->body_count, 0, MAX_PAIRS, MAX_CONTACTS, w->trees, *w->tree_filter, w->pairs);
    add_bodies(*w, *s);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const stage_joint &joint = s->joints[i];
        w->joints.push_back(
            w->bodies().CreateConstraint(make_joint(joint), w->ids[joint.a], w->ids[joint.b]));
        w->system.AddConstraint(w->joints.back());
        if (joint.cycle != nullptr)
            start_motor(joint, w->joints.back());
    }
    for (uint32_t i = s->first_car; stage_is_car(s, i); i++)
        add_car(*w, w->ids[i]);
    w->system.OptimizeBroadPhase();
    return w;
}

void destroy(void *world) {
    delete &world_of(world);
}

void kick(void *world, uint32_t body) {
    jolt_world &w = world_of(world);
    w.bodies().SetLinearVelocity(w.ids[body], Vec3(0, STAGE_KICK_SPEED, 0));
}

void pose_hitboxes(jolt_world &w, uint32_t tick) {
    const stage &s = *w.scene;
    physd_point walkers[STAGE_MAX_HITBOXES], positions[STAGE_MAX_HITBOXES];
    physd_quat rotations[STAGE_MAX_HITBOXES];
    for (size_t i = 0; i < w.walkers.size(); i++) {
        const RVec3 p = w.walkers[i]->GetPosition();
        walkers[i] = {p.GetX(), p.GetY(), p.GetZ()};
    }
    s.animate(&s, tick, walkers, positions, rotations);
    for (uint32_t i = 0; i < s.hitbox_count; i++) {
        const physd_quat q = rotations[i];
        w.bodies().SetPositionAndRotation(w.ids[s.first_hitbox + i], to_jolt(positions[i]),
                                          Quat(q.x, q.y, q.z, q.w), EActivation::DontActivate);
    }
}

void walk(void *world, uint32_t tick) {
    jolt_world &w = world_of(world);
    CharacterVirtual::ExtendedUpdateSettings settings;
    settings.mWalkStairsStepUp = Vec3(0, STAGE_WALKER_STEP, 0);
    settings.mStickToFloorStepDown = Vec3(0, -STAGE_WALKER_STEP, 0);
    const DefaultBroadPhaseLayerFilter solid = w.system.GetDefaultBroadPhaseLayerFilter(MOVING);
    uint32_t body = w.scene->first_walker;
    for (CharacterVirtual *walker : w.walkers) {
        walker->SetLinearVelocity(
            to_jolt(stage_walk_velocity(body++, tick, walker->IsSupported())));
        walker->ExtendedUpdate(1.f / STAGE_RATE_HZ, w.system.GetGravity(), settings, solid, {}, {},
                               {}, w.scratch);
    }
    if (w.scene->hitbox_count != 0)
        pose_hitboxes(w, tick);
}

void set_targets(void *world, uint32_t tick) {
    const jolt_world &w = world_of(world);
    const stage_joint *joint = w.scene->joints;
    for (TwoBodyConstraint *constraint : w.joints) {
        const physd_quat q = stage_target(joint, tick);
        const Quat target(q.x, q.y, q.z, q.w);
        if (joint++->kind == STAGE_KNEE)
            static_cast<HingeConstraint *>(constraint)->SetTargetOrientationBS(target);
        else
            static_cast<SwingTwistConstraint *>(constraint)->SetTargetOrientationBS(target);
    }
}

void drive(void *world) {
    const jolt_world &w = world_of(world);
    const stage_body *start = &w.scene->bodies[w.scene->first_car];
    for (VehicleConstraint *car : w.cars) {
        const Body *body = car->GetVehicleBody();
        const RVec3 p = body->GetPosition();
        const Quat q = body->GetRotation();
        const stage_controls k = stage_drive(start++, {p.GetX(), p.GetY(), p.GetZ()},
                                             {q.GetX(), q.GetY(), q.GetZ(), q.GetW()},
                                             body->GetLinearVelocity().Dot(q.RotateAxisZ()));
        static_cast<WheeledVehicleController *>(car->GetController())
            ->SetDriverInput(k.throttle, k.steer, k.brake, 0);
    }
}

void step(void *world) {
    jolt_world &w = world_of(world);
    if (w.system.Update(1.f / STAGE_RATE_HZ, 1, &w.scratch, &w.jobs) != EPhysicsUpdateError::None)
        die("a capacity ran out");
}

// ---- Questions ----------------------------------------------------------------------------------

const NarrowPhaseQuery &query_of(const jolt_world &w) {
    return w.system.GetNarrowPhaseQueryNoLock();
}

Vec3 whole_way(const physd_ray &ray) {
    return to_jolt(ray.direction).Normalized() * ray.max_distance;
}

float cast_ray(const jolt_world &w, const physd_ray &ray, const BroadPhaseLayerFilter &trees = {},
               const BodyFilter &bodies = {}, const ObjectLayerFilter &layers = {}) {
    RayCastResult hit;
    const bool found =
        query_of(w).CastRay({to_jolt(ray.origin), whole_way(ray)}, hit, trees, layers, bodies);
    return found ? hit.mFraction * ray.max_distance : INFINITY;
}

bool is_blocked(const jolt_world &w, const RRayCast &ray, const BroadPhaseLayerFilter &trees = {}) {
    AnyHitCollisionCollector<CastRayCollector> hit;
    query_of(w).CastRay(ray, {}, hit, trees);
    return hit.HadHit();
}

float shoot(const jolt_world &w, uint32_t index) {
    const IgnoreSingleBodyFilter others(w.ids[stage_shooter(w.scene, index)]);
    if (stage_shoots_through_walls(index))
        return cast_ray(w, w.scene->rays[index],
                        SpecifiedBroadPhaseLayerFilter(BroadPhaseLayer(MOVING)), others);
    return cast_ray(w, w.scene->rays[index], {}, others);
}

// Of its centre of mass.
RMat44 probe_pose(const jolt_world &w, uint32_t index) {
    const physd_quat q = stage_probe_rotation(w.scene, index);
    return RMat44::sRotationTranslation(Quat(q.x, q.y, q.z, q.w),
                                        to_jolt(w.scene->rays[index].origin))
        .PreTranslated(w.probe->GetCenterOfMass());
}

float sweep(const jolt_world &w, uint32_t index) {
    const physd_ray &ray = w.scene->rays[index];
    ShapeCastSettings settings;
    settings.mActiveEdgeMode = EActiveEdgeMode::CollideWithAll;
    settings.mUseShrunkenShapeAndConvexRadius = true;
    ClosestHitCollisionCollector<CastShapeCollector> hit;
    query_of(w).CastShape({w.probe, Vec3::sReplicate(1), probe_pose(w, index), whole_way(ray)},
                          settings, to_jolt(ray.origin), hit);
    return hit.HadHit() ? hit.mHit.mFraction * ray.max_distance : INFINITY;
}

void collide(const jolt_world &w, const RMat44 &pose, float reach, CollideShapeCollector &hits) {
    CollideShapeSettings settings;
    settings.mActiveEdgeMode = EActiveEdgeMode::CollideWithAll;
    settings.mMaxSeparationDistance = reach;
    query_of(w).CollideShape(w.probe, Vec3::sReplicate(1), pose, settings, pose.GetTranslation(),
                             hits);
}

float overlap(const jolt_world &w, uint32_t index) {
    static ClosestHitPerBodyCollisionCollector<CollideShapeCollector> deepest; // keeps its memory
    deepest.Reset();
    collide(w, probe_pose(w, index), 0, deepest);
    float depths = 0;
    for (const CollideShapeResult &hit : deepest.mHits)
        depths += hit.mPenetrationDepth;
    return depths;
}

// Jolt's search does not narrow as it finds things, so it is quicker to widen it by steps.
float closest(const jolt_world &w, const physd_ray &ray) {
    ClosestHitCollisionCollector<CollideShapeCollector> hit;
    for (float reach = ray.max_distance / 4; !hit.HadHit() && reach <= ray.max_distance; reach *= 2)
        collide(w, RMat44::sTranslation(to_jolt(ray.origin)), reach, hit);
    return hit.HadHit() ? std::max(STAGE_POINT_RADIUS - hit.mHit.mPenetrationDepth, 0.f) : INFINITY;
}

// Between a chord and the outline, as seen along `along`.
float area_beyond(const ConvexShape::Support &shape, Vec3 along, Vec3 a, Vec3 b, float accuracy) {
    const Vec3 outward = (b - a).Cross(along), apex = shape.GetSupport(outward);
    const float triangle = (apex - a).Dot(outward) / 2;
    if (triangle <= accuracy)
        return 4 * triangle / 3;
    return triangle + area_beyond(shape, along, a, apex, accuracy) +
           area_beyond(shape, along, apex, b, accuracy);
}

// Jolt has no explosions. This one finds the outline's area and tries 16 points for cover, as physd
// does. It is spared the closest point, and the rays that put those points on the surface.
void throw_body(jolt_world &w, const Body &body, RVec3 center, float radius) {
    const Vec3 offset(body.GetCenterOfMassPosition() - center), way = offset.Normalized();
    const Quat turn = body.GetRotation();
    ConvexShape::SupportBuffer buffer;
    const ConvexShape::Support &shape =
        *static_cast<const ConvexShape *>(body.GetShape())
             ->GetSupportFunction(ConvexShape::ESupportMode::IncludeConvexRadius, buffer,
                                  Vec3::sReplicate(1));
    const Vec3 along = turn.Conjugated() * way, x = along.GetNormalizedPerpendicular(),
               y = along.Cross(x);
    if (offset.Length() + shape.GetSupport(-along).Dot(along) > radius)
        return;
    const Vec3 left = shape.GetSupport(-x), right = shape.GetSupport(x);
    const float width = (right - left).Dot(x),
                height = (shape.GetSupport(y) - shape.GetSupport(-y)).Dot(y);
    const Vec3 across = turn * x * (width / 4), up = turn * y * (height / 4);

    const SpecifiedBroadPhaseLayerFilter walls{BroadPhaseLayer(STILL)};
    AABox between = body.GetWorldSpaceBounds();
    between.Encapsulate(Vec3(center));
    AnyHitCollisionCollector<CollideShapeBodyCollector> cover;
    w.system.GetBroadPhaseQuery().CollideAABox(between, cover, walls);
    int open = 16;
    for (int i = 0; i < 16 && cover.HadHit(); i++)
        open -=
            is_blocked(w, {center, offset + across * (i % 4 - 1.5f) + up * (i / 4 - 1.5f)}, walls);
    if (open == 0)
        return;
    const float accuracy = 0.01f * width * height;
    const float area = area_beyond(shape, along, left, right, accuracy) +
                       area_beyond(shape, along, right, left, accuracy);
    w.bodies().AddImpulse(body.GetID(), way * (STAGE_BLAST_IMPULSE * area * float(open) / 16),
                          body.GetCenterOfMassPosition());
}

float blast(jolt_world &w, const physd_ray &ray) {
    static AllHitCollisionCollector<CollideShapeBodyCollector> near;
    near.Reset();
    w.system.GetBroadPhaseQuery().CollideSphere(
        Vec3(to_jolt(ray.origin)), ray.max_distance, near,
        SpecifiedBroadPhaseLayerFilter(BroadPhaseLayer(MOVING)));
    for (const BodyID id : near.mHits)
        throw_body(w, *w.system.GetBodyLockInterfaceNoLock().TryGetBody(id), to_jolt(ray.origin),
                   ray.max_distance);
    return 0;
}

float answer(jolt_world &w, uint32_t index) {
    const physd_ray &ray = w.scene->rays[index];
    switch (w.scene->question) {
    case STAGE_SIGHTLINE:
        return is_blocked(w, {to_jolt(ray.origin), whole_way(ray)}) ? 0 : INFINITY;
    case STAGE_SHOT:
        return shoot(w, index);
    case STAGE_SWEEP:
        return sweep(w, index);
    case STAGE_OVERLAP:
        return overlap(w, index);
    case STAGE_CLOSEST:
        return closest(w, ray);
    case STAGE_BLAST:
        return blast(w, ray);
    default:
        return w.scene->hitbox_count != 0 ? cast_ray(w, ray, {}, {}, all_but_walkers())
                                          : cast_ray(w, ray);
    }
}

void cast(void *world, float *distances) {
    jolt_world &w = world_of(world);
    for (uint32_t i = 0; i < w.scene->ray_count; i++)
        distances[i] = answer(w, i);
}

void read_poses(void *world, physd_pose *poses) {
    jolt_world &w = world_of(world);
    for (const BodyID id : w.ids) {
        const RVec3 p = w.bodies().GetPosition(id);
        const Quat q = w.bodies().GetRotation(id);
        *poses++ = {{}, {p.GetX(), p.GetY(), p.GetZ()}, {q.GetX(), q.GetY(), q.GetZ(), q.GetW()}};
    }
}

} // namespace

extern "C" const engine bench_peer = {"Jolt", create, destroy, kick,       walk,   set_targets,
                                      drive,  step,   cast,    read_poses, nullptr};
