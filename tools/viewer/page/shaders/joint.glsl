// A joint: an arm from each body to its anchor, the span between the anchors, the axis, and a dot.
// A gear is anchored at the origins of two bodies that it moves.

in vec4 endA, endB; // the anchor in its body, and the body's row
in vec4 frameA;
in float type;

uniform vec3 colour, eye;

const int LOOK_STATIC = 0;
const float HINGE = 1.0, SLIDER = 2.0, WHEEL = 5.0, GENERIC = 6.0;

Stroke strokeOf(int which) {
    Pose a = poseOf(endA.w), b = poseOf(endB.w);
    vec3 anchorA = place(a, endA.xyz), anchorB = place(b, endB.xyz);
    float near = clamp(14.0 / distance(eye, anchorB), 0.35, 1.0);
    vec3 axis = min(0.25, 0.012 * distance(eye, anchorB)) * rotate(a.rotation, rotate(frameA, vec3(1.0, 0.0, 0.0)));
    bool hasAxis = type == HINGE || type == SLIDER || type == WHEEL || type == GENERIC;
    switch (which) {
    case 0: // the middle of the ground is of no interest
        return Stroke(a.position, anchorA, vec4(colour, a.look == LOOK_STATIC ? 0.0 : 0.3), 1.0);
    case 1:
        return Stroke(b.position, anchorB, vec4(colour, b.look == LOOK_STATIC ? 0.0 : 0.3), 1.0);
    case 2:
        return Stroke(anchorA, anchorB, vec4(colour, 0.9), 1.5);
    case 3:
        return Stroke(anchorB - axis, anchorB + axis, vec4(colour, hasAxis ? 0.8 : 0.0), 1.5);
    default:
        return Stroke(anchorB, anchorB, vec4(colour, 1.0), 6.0 * near);
    }
}
