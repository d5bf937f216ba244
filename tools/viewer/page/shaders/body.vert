// Puts a part of a body in its place. See batch.ts and geometry.ts.

in float row, corners, hidden;
in vec3 offset, scale;
in vec4 turn;

uniform highp sampler2D cornerTable;
uniform int cornerCount; // 0 if the geometry has its own

out vec3 inModel, inBody, inWorld, smoothNormal, fromEdges;
flat out int bodyRow, look;
flat out float pace;

void main() {
    vec4 corner = cornerCount > 0 ? texelOf(cornerTable, int(corners) * cornerCount + gl_VertexID)
                                  : vec4(position, hidden);
    Pose pose = poseOf(row);
    inModel = corner.xyz;
    inBody = offset + rotate(turn, corner.xyz * scale);
    inWorld = place(pose, inBody);
    smoothNormal = rotate(pose.rotation, rotate(turn, normal * sign(scale)));

    // Barycentric coordinates, in which a hidden edge is always far away.
    int bits = int(corner.w);
    fromEdges = vec3(equal(ivec3(gl_VertexID % 3), ivec3(0, 1, 2))) +
                64.0 * vec3(bits & 1, bits & 2, bits & 4);
    bodyRow = int(row);
    look = pose.look;
    pace = pose.pace;
    float unmirror = sign(determinant(mat3(modelViewMatrix)));
    gl_Position = projectionMatrix * modelViewMatrix * vec4(unmirror * inWorld, 1.0);
}
