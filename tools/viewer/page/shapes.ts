// Shapes as lists of parts. The simple ones are stretched copies of a few models. Hulls keep their
// corners in tables, one for each range of sizes, so that ten thousand unlike rocks are still a
// few batches. Only a mesh, a heightfield or a tapered shape has a model to itself.
import { Box3, Quaternion, Vector3, type BufferGeometry } from "three";
import { Model, type Part } from "./batch";
import * as geometry from "./geometry";
import { Table } from "./records";
import { ShapeType, type Reader } from "./wire";

const FINE_SIDES = 32;
const COARSE_SIDES = 12;
const FEWEST_HULL_TRIANGLES = 16;
const MOST_HULL_TRIANGLES = 512;

const ZERO = new Vector3();
const ONE = new Vector3(1, 1, 1);
const UPRIGHT = new Quaternion();
const UPSIDE_DOWN = new Quaternion(1, 0, 0, 0);

function roundModel(make: (sides: number) => BufferGeometry): Model {
  return new Model(make(FINE_SIDES), { quartered: true }, make(COARSE_SIDES));
}

const BOX = new Model(geometry.box(), { outline: 1 });
const SPHERE = roundModel(geometry.sphere);
const CYLINDER = roundModel(geometry.cylinder);
const DOME = roundModel(geometry.dome);
const TUBE = roundModel(geometry.tube);

const PLANE = new Model(geometry.plane(), { outline: 0 });

/** What the camera takes in of a plane. */
const PLANE_BOUNDS = new Box3(new Vector3(-5, 0, -5), new Vector3(5, 0, 5));

const hullPools = new Map<number, { model: Model; table: Table }>();

function hullPool(triangles: number) {
  const corners = 3 * Math.max(FEWEST_HULL_TRIANGLES, 2 ** Math.ceil(Math.log2(triangles)));
  let pool = hullPools.get(corners);
  if (!pool) {
    const table = new Table(corners);
    pool = { table, model: new Model(geometry.blank(corners), { outline: 1, corners: table }) };
    hullPools.set(corners, pool);
  }
  return pool;
}

/** Where a child lies in its body: it is scaled, then turned, then moved. */
interface Frame {
  offset: Vector3;
  turn: Quaternion;
  scale: Vector3;
}

const WHOLE: Frame = { offset: ZERO, turn: UPRIGHT, scale: ONE };

/** As child_scaled in server/collide/shapes/scale.c. No scale shears a child. */
function within(outer: Frame, offset: Vector3, turn: Quaternion): Frame {
  const signs = new Vector3().fromArray(outer.scale.toArray().map(Math.sign));
  const sizes = [0, 1, 2].map((axis) =>
    new Vector3().setComponent(axis, 1).applyQuaternion(turn).multiply(outer.scale).length(),
  );
  const { x, y, z } = signs;
  const mirrored = new Quaternion(turn.x * y * z, turn.y * z * x, turn.z * x * y, turn.w);
  return {
    offset: offset.multiply(outer.scale).applyQuaternion(outer.turn).add(outer.offset),
    turn: outer.turn.clone().multiply(mirrored),
    scale: signs.multiply(new Vector3().fromArray(sizes)),
  };
}

function scaled(frame: Frame, by: Vector3): Frame {
  return { ...frame, scale: by.clone().multiply(frame.scale) };
}

export class Shape {
  readonly parts: Part[] = [];
  readonly bounds = new Box3();
  readonly #undo: (() => void)[] = [];

  static simple(type: ShapeType, size: Vector3): Shape {
    const shape = new Shape();
    shape.#addSimple(type, size, WHOLE);
    return shape;
  }

  /** From the layout of tools/physctl/view/shapes.c. */
  static read(from: Reader): Shape {
    const shape = new Shape();
    shape.#read(from, WHOLE);
    return shape;
  }

  dispose(): void {
    for (const undo of this.#undo) undo();
  }

  #read(from: Reader, outer: Frame): void {
    const type: ShapeType = from.u32();
    const frame = scaled(outer, from.vector());
    const triples = () => from.floats(3 * from.u32());
    switch (type) {
      case ShapeType.Hull:
        this.#addHull(triples(), frame);
        break;
      case ShapeType.Compound:
        for (let left = from.u32(); left > 0; left--) {
          this.#read(from, within(frame, from.vector(), from.rotation().normalize()));
        }
        break;
      case ShapeType.Mesh:
        this.#addOwn(geometry.mesh(triples(), from.words(3 * from.u32())), frame);
        break;
      case ShapeType.Heightfield: {
        const [columns, spacing, heights] = [from.u32(), from.f32(), from.floats(from.u32())];
        this.#addOwn(
          geometry.heightfield(columns, spacing, heights, from.words(from.u32())),
          frame,
        );
        break;
      }
      case ShapeType.Plane:
        this.#include(PLANE_BOUNDS, frame);
        this.parts.push({ model: PLANE, ...frame });
        break;
      default: {
        const size = from.vector();
        if (type === ShapeType.Box || size.x === size.z) this.#addSimple(type, size, frame);
        else this.#addTapered(type, size, frame);
      }
    }
  }

  #include({ min, max }: Box3, frame: Frame): void {
    const corner = new Vector3();
    for (let i = 0; i < 8; i++) {
      corner.set(i & 1 ? max.x : min.x, i & 2 ? max.y : min.y, i & 4 ? max.z : min.z);
      this.bounds.expandByPoint(
        corner.multiply(frame.scale).applyQuaternion(frame.turn).add(frame.offset),
      );
    }
  }

  #addSimple(type: ShapeType, size: Vector3, frame: Frame): void {
    this.#include(new Box3().setFromCenterAndSize(ZERO, size), frame);
    if (type !== ShapeType.Capsule) {
      const model = type === ShapeType.Box ? BOX : type === ShapeType.Sphere ? SPHERE : CYLINDER;
      this.parts.push({ model, ...scaled(frame, size) });
      return;
    }
    const length = size.y - size.x;
    const scale = size.clone().setY(size.x);
    this.parts.push(
      { model: TUBE, ...scaled(frame, size.clone().setY(length)) },
      { model: DOME, ...scaled(within(frame, new Vector3(0, length / 2, 0), UPRIGHT), scale) },
      { model: DOME, ...scaled(within(frame, new Vector3(0, -length / 2, 0), UPSIDE_DOWN), scale) },
    );
  }

  #addTapered(type: ShapeType, { x, y, z }: Vector3, frame: Frame): void {
    const make = type === ShapeType.Capsule ? geometry.taperedCapsule : geometry.taperedCylinder;
    this.#addOwn(make(x / 2, z / 2, y, FINE_SIDES), frame);
  }

  #addHull(points: Float32Array, frame: Frame): void {
    const corners = geometry.hullCorners(points);
    const triangles = corners.length / 12;
    if (triangles > MOST_HULL_TRIANGLES) {
      this.#addOwn(geometry.fromCorners(corners), frame);
      return;
    }
    const { model, table } = hullPool(triangles);
    const index = table.take();
    const at = 4 * table.texels * index;
    table.data.fill(0, at, at + 4 * table.texels).set(corners, at);
    table.touch();
    this.#include(new Box3().setFromArray(points), frame);
    this.parts.push({ model, corners: index, ...frame });
    this.#undo.push(() => {
      table.giveBack(index);
    });
  }

  #addOwn(triangles: BufferGeometry, frame: Frame): void {
    const model = new Model(triangles, { outline: triangles.index ? 0 : 0.5 });
    this.#include(new Box3().setFromArray(triangles.getAttribute("position").array), frame);
    this.parts.push({ model, ...frame });
    this.#undo.push(() => {
      model.dispose();
    });
  }
}
