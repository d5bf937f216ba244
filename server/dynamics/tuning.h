// Every tolerance of the dynamics, with its reason.
#pragma once

// ---- Finding contacts ---------------------------------------------------------------------------

// m. Shapes this near get a contact before they touch, so that a resting one never flickers.
#define CONTACT_MARGIN 0.02f

// m. A pair's margin is CONTACT_MARGIN + v dt, for a relative speed v. Between two dynamic bodies v
// dt counts for at most this, unless one is `fast`: each piece in a blast would meet all the
// others.
#define MOVING_MARGIN_MAX 0.5f

// rad a tick. A body that turns further than this is swept to find where it will hit.
#define SWING_ANGLE 0.1f

// A manifold is kept until its bodies have travelled min(RECYCLE_DISTANCE, RECYCLE_FRACTION r), for
// the lesser half thickness r. That is below the margin, so a point that was left out cannot touch.
#define RECYCLE_DISTANCE 0.01f
#define RECYCLE_FRACTION 0.05f

// A one-way body is solid where its normal is within acos of this of its direction, some 84
// degrees. What is deeper in it than this many metres, and was so a tick ago, is on its way
// through.
#define ONE_WAY_COSINE 0.1f
#define ONE_WAY_DEPTH 0.02f
#define ONE_WAY_DEPTH_FRACTION 0.25f // of its half thickness, for a small body

// m. The longest that a pair is left alone for being apart. A teleport counts as further than that.
#define CLEARANCE_MAX 4.f

// A body's box in the tree is padded by this much, in metres or in its own radii, and reaches
// ahead for this many ticks. More means fewer searches for pairs, and more idle pairs.
#define BOX_PADDING 0.08f
#define BOX_PADDING_FRACTION 0.25f
#define BOX_LEAD_TICKS 3.f
#define BOX_LEAD_MAX 0.5f

// A new manifold inherits an old one's impulses if the cosine between their normals is above this.
#define INHERIT_COSINE 0.8f

// When a body loses mass, the impulses that carried it would throw whatever they pass through. They
// are forgotten, through all bodies that are this many times lighter than the loss. A heavier one
// gains at most this times g h from them, for one substep.
#define UNLOAD_MASS_RATIO 2.f

// m. A touch begins within the first and ends beyond the second, so that it does not chatter.
#define TOUCH_BEGIN_GAP 0.0005f
#define TOUCH_END_GAP 0.002f
#define TOUCH_INNER 0.01f // for a body of less half thickness, both shrink in proportion

// ---- Crowds -------------------------------------------------------------------------------------

// A body is crowded if its box overlaps more than this many others; in a close packing a cube has
// 26 neighbours. With half as many, it is crowded too if several have their centres within this
// many half thicknesses of its own. Neither changes its pairs, unless it then proves to be heaped.
#define CROWD_LIMIT 64
#define CROWD_CLOSE_REACH 1.75f

// A solid is heaped if it lies deep within more than so many of its kind, among a sample of its
// nearest. Levels are often built of parts that overlap, so they need more.
#define HEAP_SAMPLE 32
#define HEAP_DYNAMIC_COUNT 4
#define HEAP_IMMOVABLE_COUNT 16

// In half thicknesses. Under the weight of a tall pile, small bodies sink into each other by more
// than the second. So that one holds only for a body that is new, has jumped, or was
// heaped in the last tick.
#define HEAP_ENTER_DEPTH 1.f
#define HEAP_STAY_DEPTH 0.25f

// A sensor is heaped if the boxes of more than this many others hold its centre.
#define HEAP_SENSOR_COUNT 1024

// m/s. A body is in a blast if it is this fast, and more than so many of its nearest CROWD_LIMIT
// are too, and recede from it. Bodies that fall or fly together are in none.
#define BLAST_SPEED 6.f
#define BLAST_RECEDING_SPEED 1.f
#define BLAST_RECEDING_COUNT 16

// From a heap, a body picks up to this many of the largest. If that leaves some out, it also picks
// the nearest, as many as a sphere can touch. One whose centre is within its radius counts several
// times, and within half of it twice that: such a contact costs the most, and a few already push as
// fast as is allowed.
#define HEAP_LARGEST 16
#define HEAP_NEAREST 12
#define HEAP_DEEP_PICK_COST 3

// In half thicknesses. A pair that bears a load, and overlaps by less, stays without being picked.
#define HEAP_RESTING_DEPTH 0.1f

// When a search finds far more pairs than there is room for, the bodies with more than this many
// partners count as heaped. The limit falls by the step until they fit, and sensors are a step
// ahead.
#define SHORTAGE_PARTNERS 512
#define SHORTAGE_STEP 8

// A `fast` body among more than this many others is swept only against the bodies of its pairs.
#define CROWD_FAST_MAX 16

// ---- Solving ------------------------------------------------------------------------------------

// A contact is a damped spring (Catto, "Soft Constraints", 2011), with w = 2 pi CONTACT_FREQUENCY /
// h. Under a load F, a point of effective mass m sinks by about F / (m w^2 firmness): a cube on the
// level by 0.06 mm at the usual h. One pass of Gauss-Seidel leaves an error that acts a substep
// late, and a spring much stiffer than this turns it into a growing oscillation. The window is
// narrow: at 0.125 a tower of twenty cubes buckles, and at 0.25 a wall of sixty rows shakes apart.
#define CONTACT_FREQUENCY 0.1875f
#define CONTACT_DAMPING_RATIO 5.f
#define STATIC_FIRMNESS 2.f // a static body passes no error on, so its contacts can be stiffer

// m/s. The fastest that an overlap is undone.
#define PUSH_OUT_SPEED 3.f

// A hit bounces if it is faster than BOUNCE_SPEED + BOUNCE_SUBSTEPS a h, in m/s, where a is what
// gravity and forces give either body along the normal. A shorter flight cannot be told from rest.
// On a floor that is 0.34 m/s at the usual h, and against a wall 0.01.
#define BOUNCE_SPEED 0.01f
#define BOUNCE_SUBSTEPS 8.f

// m. A point that is this deep, and bears a load, does not bounce.
#define BOUNCE_DEPTH_MAX 0.005f

// A body that bounces off an immovable one takes along at most this many times its mass in a round.
// Jammed against another, it could meet no target, and its impulses would grow without end.
#define BOUNCE_MASS_RATIO_MAX 8.f

// The most rounds of impacts in a substep. Each passes a blow through at least one more body, and
// what is left after the last is absorbed.
#define BOUNCE_ROUNDS 64

// A round is swept until its speeds are within this many m/s of their targets. Later rounds and
// large islands get fewer sweeps than the most, and what those leave is absorbed too.
#define BOUNCE_TOLERANCE 5e-4f
#define BOUNCE_SWEEPS_MAX 2048
#define BOUNCE_SWEEPS_MIN 4
#define BOUNCE_EASING 4.f // the sweep in which over-relaxation reaches 4/3

// Bouncing one corner of a face disturbs the others, so they are first gone over this many times.
#define BOUNCE_MANIFOLD_SWEEPS 16

// m/s^2. A contact that could bounce is a support if its load gives its bodies this much.
#define SUPPORT_ACCELERATION 1.f

// m/s. A support's tolerance is the first for each body and contact of its island, up to the
// second. Otherwise every bounce in a ball pit would be followed through all of it.
#define SUPPORT_TOLERANCE 3e-5f
#define SUPPORT_TOLERANCE_MAX 0.05f

// A blow on a body that stands still is solved as an impact even if it does not bounce, or that
// body would be kicked aside. That is dear, so it is for an island of up to this many bodies and
// contacts, and a blow that comes face to face or from a body this many times heavier.
#define LANDING_WEIGHT 64
#define LANDING_MASS_RATIO 4.f

// Friction acts at the middle of the points that touch. A point counts less as it rises, and not at
// all from this slope across the manifold, or from CONTACT_MARGIN.
#define FRICTION_FADE_SLOPE 0.05f

// A body is being crushed if it is this part of the way from its surface to its centre inside one
// that cannot give way. Both sides then push without limit, and a wedge of angle a would shoot it
// out at v / a. So it may get no faster than a blow could make it: 2 v + PUSH_OUT_SPEED.
#define CRUSH_DEPTH 0.05f

// m/s. What the sweeps of a manifold leave of a blow is a thousandth of it. From this speed that
// would show, so the contact is strained.
#define VIOLENT_SPEED 25.f
#define VIOLENT_STRAIN 2

// m/s. A pair that already touches has an impact only if a point closed faster than this.
#define IMPACT_SPEED 0.3f

// The points of a manifold are gone over this many times. With one, the first point takes more than
// its share, and a cube that lands flat skids off by centimetres.
#define MANIFOLD_SWEEPS 3

// A round of Gauss-Seidel passes only m / M of a load M through a body of mass m, or with
// over-relaxation about sqrt(m / M). So a body that is tied to a heavier one, by joints or by up to
// STRAIN_REACH contacts, is "strained" at the highest level with
//     M / m >= STRAIN_MASS_RATIO 3^(level - 1).
// Its contacts get that level's rounds, and firmness = M / (m STRAIN_SLACK), so they sink as a
// contact does under STRAIN_SLACK times its own weight. Any stiffer, and a parked car keeps
// rocking.
#define STRAIN_MASS_RATIO 8.f
#define STRAIN_REACH 3
#define STRAIN_ROUNDS 4, 8, 16, 32, 64, 128, 256
#define STRAIN_LEVELS 7
#define STRAIN_SLACK 4.f

// Over-relaxing by more than this does not converge where friction holds a load that is off centre.
#define OVERSHOOT_MAX 1.85f

// Joints are solved exactly, so a load that comes through them needs rounds only from this ratio.
// But they are not over-relaxed, so its contacts are no firmer than their number of rounds.
#define JOINTED_STRAIN_MASS_RATIO 24.f

// A link that strikes something, closing by more than this many metres in a tick, must stop the
// links behind it too, as if they were this many times its mass.
#define BLOW_CLOSING 0.02f
#define JOINTED_BLOW_MASS_RATIO 8.f
#define JOINTED_BLOW_STRAIN 1

// The higher levels are dear, and are for a load that lies on the body, or a third of which it has
// felt. Most pebbles beside a boulder are never pressed.
#define STRAIN_PRESUMED_LEVELS 4

// m/s^2. Where gravity is weaker, other forces do the pressing, and are taken to be as strong as
// this.
#define NOMINAL_GRAVITY 9.81f

// One body lies on another if their normal is within 45 degrees of the vertical.
#define ON_TOP_COSINE 0.7f

// A body with this many others on or beside it is split, into parts with at most so many each.
#define HUB_CONTACTS 32
#define HUB_PART_CONTACTS 16

// A round passes 1 / R of a load through a hub that is R times lighter. So if R is over
// STRAIN_MASS_RATIO, it gets R / HUB_ROUND_RATIO rounds while its cargo slips at HUB_SLIP m/s, as a
// root mean square. They fall with the slip to R / HUB_CALM_ROUND_RATIO, since warm starting then
// does most of the work. So few are stable only if the cargo's contacts are damped more.
#define HUB_ROUND_RATIO 5.f
#define HUB_CALM_ROUND_RATIO 40.f
#define HUB_SLIP 0.12f
#define HUB_DAMPING_RATIO 70.f

// m/s^2 and rad/s^2. Far beyond what the speed caps let through; it keeps squares finite.
#define ACCELERATION_MAX 1e8f

// The least moment of inertia, as a part of the body's greatest. It bounds the solver's condition.
#define INERTIA_RATIO_MIN 1e-5f

// Slower than this is 0. It keeps denormals, which are slow, out of a world that never sleeps.
#define SPEED_EPSILON 1e-12f

// m or rad in a tick, and a hundred times what any speed cap allows. Only constraints that have
// diverged ask for more, and the body then stays where it was: no snapshot could hold where it
// went.
#define WILD_MOVE 1e7f

// rad a substep. A slower spin has no gyroscopic effect worth its cost.
#define GYROSCOPIC_TURN 1e-3f

// ---- Finer substeps -----------------------------------------------------------------------------

// An island's substeps are cut up until they are those of a tick T with T <= RIGID_TICK_MAX and
// g T^2 <= STACKING_SAG r, for a stack of cubes of half side r. Ten cubes of 0.2 m stand at 60 Hz,
// and twenty of 1 m at 50 Hz.
#define RIGID_TICK_MAX 0.02f
#define STACKING_SAG 0.02725f

// A stack of flat or round bodies does not buckle, and must only keep its height. So r may be this
// many times their half thickness.
#define THIN_ALLOWANCE 2.f

// A small body that touches only large ones counts as this many times its size. It then sinks by 1%
// of its half thickness, and one bolt does not slow down a whole heap of crates.
#define LONE_ALLOWANCE 16.f

// ---- Sweeping -----------------------------------------------------------------------------------

// Speculative contacts stop nearly everything; sweeps catch what they could not foresee. A body is
// swept if it moved by this part of its half thickness, and stopped once it is in by as much.
#define SWEEP_FRACTION 0.5f
#define SWEEP_DEPTH_MAX 0.05f // m

// Putting a jointed body back opens its joints, so that waits until its centre is nearly through.
#define SWEEP_JOINTED_FRACTION 0.9f

// ---- Characters ---------------------------------------------------------------------------------

// m. A character rests right on surfaces, and is cast this much thinner than it is, so that what
// it rests on or slides along is never in its way. Surfaces as near as this count as touched.
#define CHARACTER_SKIN 0.001f

// m. A dynamic body that has pressed in less than this is the solver's to push out.
#define CHARACTER_DENT 0.03f

// A character that is inside more than this many others, or dynamic bodies of like mass, does not
// feel those or any lighter. It could not get out of them all, and would be slow to try.
#define CHARACTER_HEAP_COUNT 16

// m. A character that is this far inside something does not fit there.
#define CHARACTER_MISFIT (5 * CHARACTER_SKIN)

// Its feet hold to dynamic ground with at least this friction. It keeps its place there anyway, so
// the ground should bear the force that this takes. It is more than any tyre brakes with.
#define CHARACTER_GRIP 1.5f

// m/s. A shove that is slower than the first is a tremor, and is ignored. One that is faster than
// the second has knocked it off its feet, which then brake nothing.
#define CHARACTER_LEAST_SHOVE 0.002f
#define CHARACTER_KNOCKED_OVER 4.f

// m/s^2. It is crushed by opposing forces of more than this times its mass: ten times its weight.
#define CHARACTER_CRUSH_ACCELERATION 100.f

// The cosine of a slope is let off by this, so that ground at just the limit is ground.
#define CHARACTER_SLOPE_SLACK 1e-4f

// ---- Sleeping -----------------------------------------------------------------------------------

// A body of radius r is calm while |shift| + r |turn| <= SLEEP_SPEED max(t, TREMOR_SECONDS), over
// the t seconds since it grew calm, and no point of it is faster than TREMOR_SPEED. An island
// sleeps once all its bodies have been calm for SLEEP_SECONDS. Speeds are in m/s.
#define SLEEP_SPEED 0.03f
#define SLEEP_SECONDS 0.5f
#define TREMOR_SECONDS 0.1f
#define TREMOR_SPEED 0.12f

// m/s^2. A body that gains or loses speed faster than this starts its wait again, or a slow slide
// would sleep before it got going. It is what a slope of 0.03 degrees gives. The gain must be
// steady: |v_mean - v_middle| < SLEEP_STEADINESS |v_end - v_middle|, which a tremor seldom is.
#define SLEEP_ACCELERATION 0.005f
#define SLEEP_STEADINESS 0.25f

// A body that lies on a face, and needs less than this part of its friction, can only be swaying.
#define SLEEP_GRIP 0.9f

// m. For a smaller body, SLEEP_SPEED shrinks with sqrt(r), as all speeds under gravity do. A
// ball that only spins is let off that, since nothing would ever stop it.
#define SLEEP_RADIUS 0.15f

// ---- Defaults -----------------------------------------------------------------------------------

#define DEFAULT_MAX_SPEED 500.f
#define DEFAULT_MAX_ANGULAR_SPEED 180.f // just under half a turn a tick at 60 Hz
