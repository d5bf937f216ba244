// A wheel: two rims, the tread between them, four spokes that show its spin, and the ground's force
// on it. A wheel's share of the weight is as long as three radii.

in vec4 hub;   // its centre and its radius
in vec4 turn;  // its rotation; it spins about its X
in vec4 touch; // where it meets the ground, and its width
in vec4 push;  // the force, and the slip

uniform vec3 colour, gripColour, slideColour;

const int SIDES = 16;

vec3 onRim(int corner, float side) {
    float angle = 6.2831853 * float(corner) / float(SIDES);
    return hub.xyz + rotate(turn, vec3(side * touch.w / 2.0, hub.w * vec2(cos(angle), sin(angle))));
}

Stroke strokeOf(int which) {
    vec4 shade = vec4(colour, 0.9);
    int corner = which % SIDES;
    if (which < 2 * SIDES) {
        float side = which < SIDES ? -1.0 : 1.0;
        return Stroke(onRim(corner, side), onRim(corner + 1, side), shade, 2.0);
    }
    if (which < 3 * SIDES) return Stroke(onRim(corner, -1.0), onRim(corner, 1.0), shade, 1.0);
    if (corner < 4) {
        float side = corner < 2 ? -1.0 : 1.0;
        return Stroke(onRim(corner % 2 * SIDES / 4, side), onRim((corner % 2 + 2) * SIDES / 4, side), shade, 1.5);
    }
    vec3 tone = mix(gripColour, slideColour, smoothstep(0.1, 0.2, push.w));
    float shown = push.xyz == vec3(0.0) ? 0.0 : 1.0;
    return Stroke(touch.xyz, touch.xyz + 3.0 * hub.w * push.xyz, vec4(tone, shown), 3.0);
}
