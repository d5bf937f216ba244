// Triangles for each kind of shape.
//
// Where a geometry has no normals, the shader works out flat ones. It also outlines every triangle
// that is not indexed, but for the edges that the attribute `hidden` names: bit i is the edge that
// faces corner i.
import {
  BufferAttribute,
  BufferGeometry,
  CylinderGeometry,
  LatheGeometry,
  SphereGeometry,
  Vector2,
  Vector3,
  type TypedArray,
} from "three";
import { ConvexHull } from "three/addons/math/ConvexHull.js";

/** Beyond this a mesh stays indexed, which takes a third of the memory, and loses its outlines. */
const MOST_OUTLINED_TRIANGLES = 1 << 19;

/** Faces that differ by less than this in their normals' cosine are one face. */
const FLAT = 1e-6;

/** The corners of a hull's triangles: x, y, z and `hidden` for each. */
export function hullCorners(coordinates: ArrayLike<number>): Float32Array {
  const points = Array.from({ length: coordinates.length / 3 }, (_, i) =>
    new Vector3().fromArray(coordinates, 3 * i),
  );
  const { faces } = new ConvexHull().setFromPoints(points);
  const corners = new Float32Array(12 * faces.length);
  faces.forEach((face, index) => {
    const edges = [face.edge, face.edge.next, face.edge.prev];
    const hidden = edges.reduce(
      (bits, edge, i) => bits | (Number(edge.twin.face.normal.dot(face.normal) > 1 - FLAT) << i),
      0,
    );
    edges.forEach((edge, i) => {
      edge.next.head().point.toArray(corners, 12 * index + 4 * i);
      corners[12 * index + 4 * i + 3] = hidden;
    });
  });
  return corners;
}

function withPositions(positions: TypedArray): BufferGeometry {
  return new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3));
}

export function fromCorners(corners: Float32Array): BufferGeometry {
  const hidden = corners.filter((_, i) => i % 4 === 3);
  return withPositions(corners.filter((_, i) => i % 4 < 3)).setAttribute(
    "hidden",
    new BufferAttribute(hidden, 1),
  );
}

/** For a shader that fetches the corners itself. */
export function blank(corners: number): BufferGeometry {
  return withPositions(new Float32Array(3 * corners));
}

export function mesh(vertices: Float32Array, indices: Uint32Array): BufferGeometry {
  const indexed = withPositions(vertices).setIndex(new BufferAttribute(indices, 1));
  return indices.length > 3 * MOST_OUTLINED_TRIANGLES ? indexed : indexed.toNonIndexed();
}

/** Each cell is split from (1, 0) to (0, 1), as the physics splits it. */
export function heightfield(
  columns: number,
  spacing: number,
  heights: Float32Array,
  holes: Uint32Array,
) {
  const lacking = new Set(holes);
  const vertices = new Float32Array(3 * heights.length);
  const indices = new Uint32Array(6 * (columns - 1) * (heights.length / columns - 1));
  let next = 0;
  heights.forEach((height, i) => {
    vertices[3 * i] = (i % columns) * spacing;
    vertices[3 * i + 1] = height;
    vertices[3 * i + 2] = Math.floor(i / columns) * spacing;
    if (i % columns === columns - 1 || i + columns >= heights.length) return;
    if (lacking.has(i - Math.floor(i / columns))) return;
    indices.set([i, i + columns, i + 1, i + columns + 1, i + 1, i + columns], next);
    next += 6;
  });
  return mesh(vertices, indices.subarray(0, next));
}

/** As much of a plane as can be seen, in squares that grow outward and so keep their digits. */
export function plane(): BufferGeometry {
  const steps = [-1e4, -1e3, -100, -10, 10, 100, 1e3, 1e4];
  const grid = heightfield(8, 1, new Float32Array(64), new Uint32Array());
  const corners = grid.getAttribute("position");
  for (let i = 0; i < corners.count; i++) {
    corners.setXYZ(i, steps[corners.getX(i)], 0, steps[corners.getZ(i)]);
  }
  return grid;
}

/** From the radii at its ends, and its height. */
export function taperedCylinder(bottom: number, top: number, height: number, sides: number) {
  return new CylinderGeometry(top, bottom, height, sides);
}

/** Two arcs that end where their common tangent touches them. */
export function taperedCapsule(bottom: number, top: number, height: number, sides: number) {
  const sine = (bottom - top) / (height - bottom - top);
  const tangent = Math.asin(Math.min(Math.max(sine, -1), 1));
  const arc = (center: number, radius: number, from: number, to: number) =>
    Array.from({ length: sides / 4 + 1 }, (_, i) => {
      const angle = from + ((to - from) * i * 4) / sides;
      return new Vector2(radius * Math.cos(angle), center + radius * Math.sin(angle));
    });
  const lower = arc(bottom - height / 2, bottom, -Math.PI / 2, tangent);
  return new LatheGeometry([...lower, ...arc(height / 2 - top, top, tangent, Math.PI / 2)], sides);
}

// ---- Simple shapes: each is 1 across, and the round ones have `sides` sides ---------------------

export function box(): BufferGeometry {
  const sides = [-0.5, 0.5];
  const corners = sides.flatMap((x) => sides.flatMap((y) => sides.flatMap((z) => [x, y, z])));
  return fromCorners(hullCorners(corners));
}

export function sphere(sides: number): BufferGeometry {
  return new SphereGeometry(0.5, sides, sides / 2);
}

export function dome(sides: number): BufferGeometry {
  return new SphereGeometry(0.5, sides, sides / 4, 0, 2 * Math.PI, 0, Math.PI / 2);
}

export function tube(sides: number): BufferGeometry {
  return new CylinderGeometry(0.5, 0.5, 1, sides, 1, true);
}

export function cylinder(sides: number): BufferGeometry {
  return new CylinderGeometry(0.5, 0.5, 1, sides);
}
