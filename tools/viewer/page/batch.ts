// Everything that has the same triangles is drawn in one call, whatever bodies it belongs to.
import { Mesh, type BufferGeometry, type Quaternion, type Vector3 } from "three";
import { Layer, styleUniforms, type Style } from "./materials";
import { Instances } from "./records";
import type { Stage } from "./stage";

/** A piece of a shape: a model, scaled, turned and moved into the body's frame. */
export interface Part {
  model: Model;
  offset: Vector3;
  turn: Quaternion;
  scale: Vector3;
  /** Its record in the style's table of corners, if that has one. */
  corners?: number;
}

/** A part of one body, in its batch. */
export interface Seat {
  readonly batch: Batch;
  index: number;
}

const LAYOUT = { row: 1, corners: 1, offset: 3, turn: 4, scale: 3 };

/** With more parts than this in a batch, few can be near enough for detail to show. */
const CROWD = 1500;

export class Batch {
  readonly mesh: Mesh;
  readonly #seats: Seat[] = [];
  #instances: Instances;
  #coarse: BufferGeometry | undefined;

  constructor(model: Model, stage: Stage, ghostly: boolean, mirrored: boolean) {
    this.#instances = new Instances(model.geometry, LAYOUT);
    this.#coarse = model.coarse;
    const { ghost, solid } = stage.materials;
    this.mesh = new Mesh(this.#instances.geometry, ghostly ? ghost : solid);
    this.mesh.layers.set(ghostly ? Layer.Ghosts : Layer.Solids);
    // Three.js reverses the winding of a mesh that is mirrored. body.vert undoes the mirror itself.
    this.mesh.scale.setScalar(mirrored ? -1 : 1);
    this.mesh.onBeforeRender = styleUniforms(model.style);
    stage.addNearOrigin(this.mesh);
  }

  add(row: number, part: Part): Seat {
    const seat = { batch: this, index: this.#seats.length };
    this.#seats.push(seat);
    if (this.#coarse && seat.index > CROWD) this.#coarsen(this.#coarse);
    this.#instances.resize(this.#seats.length);
    const { data, stride } = this.#instances;
    const at = seat.index * stride;
    data[at] = row;
    data[at + 1] = part.corners ?? 0;
    part.offset.toArray(data, at + 2);
    part.turn.toArray(data, at + 5);
    part.scale.toArray(data, at + 9);
    return seat;
  }

  remove(seat: Seat): void {
    const last = this.#seats[this.#seats.length - 1];
    const { data, stride } = this.#instances;
    data.copyWithin(seat.index * stride, last.index * stride, (last.index + 1) * stride);
    last.index = seat.index;
    this.#seats[seat.index] = last;
    this.#seats.pop();
    this.#instances.resize(this.#seats.length);
  }

  #coarsen(geometry: BufferGeometry): void {
    const fine = this.#instances;
    this.#instances = new Instances(geometry, LAYOUT);
    this.#instances.replace(fine.data.subarray(0, fine.count * fine.stride));
    this.mesh.geometry = this.#instances.geometry;
    this.#coarse = undefined;
    fine.geometry.dispose();
  }
}

/** Triangles, and the batches that draw them. Sensors and mirrored parts have their own. */
export class Model {
  readonly #batches = new Map<number, Batch>();

  constructor(
    readonly geometry: BufferGeometry,
    readonly style: Style,
    readonly coarse?: BufferGeometry,
  ) {}

  batch(stage: Stage, ghostly: boolean, scale: Vector3): Batch {
    const mirrored = scale.x * scale.y * scale.z < 0;
    const key = 2 * Number(ghostly) + Number(mirrored);
    const batch = this.#batches.get(key) ?? new Batch(this, stage, ghostly, mirrored);
    this.#batches.set(key, batch);
    return batch;
  }

  dispose(): void {
    for (const { mesh } of this.#batches.values()) mesh.removeFromParent().geometry.dispose();
  }
}
