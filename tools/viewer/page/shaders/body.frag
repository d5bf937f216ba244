// Shades a body, in one of four passes: SOLID, GHOST for sensors, DEPTH for shadows, and IDENTITY
// for finding what is under the pointer.

in vec3 inModel, inBody, inWorld, smoothNormal, fromEdges;
flat in int bodyRow, look;
flat in float pace;

uniform vec3 palette[13];
uniform int colouring, selectedRow;
uniform float outline, pixelRatio;
uniform bool quartered;

const int LOOK_STATIC = 0, LOOK_SENSOR = 6, LOOK_LIQUID = 10; // the other media follow
const int BY_SPEED = 1, BY_BODY = 2;

vec3 albedo() {
    float own = fract(float(bodyRow % 4096) * 0.618034); // neighbours differ the most
    if (look == LOOK_STATIC || look == LOOK_SENSOR || look >= LOOK_LIQUID) return palette[look];
    if (colouring == BY_SPEED) return alongRamp(pace);
    if (colouring == BY_BODY) return 0.42 + 0.36 * cos(6.2832 * (own + vec3(0.0, 0.33, 0.67)));
    return palette[look] * (0.82 + 0.26 * own);
}

// 1 on an outlined edge. It fades on triangles that are only a few pixels wide.
float edge() {
    vec3 perPixel = max(fwidth(fromEdges), 1e-9) * pixelRatio;
    vec3 near = (1.0 - smoothstep(0.1, 1.1, fromEdges / perPixel)) *
                (1.0 - smoothstep(0.08, 0.4, perPixel));
    return outline * max(near.x, max(near.y, near.z));
}

// 1 on lines that are `spacing` metres apart, until they get too close to tell apart.
float grid(float spacing) {
    vec2 cells = inBody.xz / spacing, perPixel = max(fwidth(cells), 1e-9) * pixelRatio;
    vec2 near = 1.0 - smoothstep(0.0, 1.0, abs(fract(cells - 0.5) - 0.5) / perPixel);
    return max(near.x, near.y) * (1.0 - smoothstep(0.04, 0.25, max(perPixel.x, perPixel.y)));
}

float quarter() {
    vec2 side = clamp(inModel.xz / max(fwidth(inModel.xz), 1e-9), -1.0, 1.0);
    return quartered ? 0.5 + 0.5 * side.x * side.y : 0.0;
}

vec3 flatNormal(vec3 at) {
    return normalize(cross(dFdx(at), dFdy(at)));
}

void main() {
#if defined(DEPTH)
    pixel = vec4(0.0);
#elif defined(IDENTITY)
    pixel = vec4(uvec4(bodyRow + 1) >> uvec4(0, 8, 16, 24) & 255u) / 255.0;
#else
    vec3 faceNormal = flatNormal(inWorld);
    vec3 normal = smoothNormal == vec3(0.0) ? faceNormal : normalize(smoothNormal);
    float rim = pow(1.0 - abs(dot(normal, normalize(eye - inWorld))), 3.0);
    float selected = float(bodyRow == selectedRow), outlined = edge();
#if defined(GHOST)
    float opacity = look == LOOK_LIQUID ? (gl_FrontFacing ? 0.36 : 0.14) : 0.07;
    paint(mix(albedo(), vec3(1.0), 0.6 * selected), opacity + max(0.7 * outlined, 0.2 * rim));
#else
    float level = step(0.7, abs(flatNormal(inBody).y)) * float(look == LOOK_STATIC);
    float lines = level * (0.25 * grid(1.0) + 0.45 * grid(10.0));
    vec3 colour = albedo() * (1.0 + lines) * (1.0 - 0.22 * quarter());
    colour *= look == LOOK_STATIC ? 1.0 + 0.9 * outlined : 1.0 - 0.6 * outlined;
    colour = lighted(colour, inWorld, normal);
    vec3 chosen = look == LOOK_STATIC ? colour * vec3(1.3, 1.6, 2.2)
                                      : mix(colour, vec3(1.0), 0.3 + 0.5 * rim);
    paint(hazed(mix(colour, mix(chosen, vec3(1.0), outlined), selected), inWorld), 1.0);
#endif
#endif
}
