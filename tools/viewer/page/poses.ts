// Where every body is. Shaders look poses up by row, so a body that moves costs the page one
// record, however many parts and joints it has, and one that rests costs nothing.
import { Quaternion, Vector3 } from "three";
import { enlarged, Table } from "./records";

/** As body_look in tools/physctl/view/records.h. */
export const LOOKS = [
  "static",
  "awake",
  "asleep",
  "kinematic",
  "character",
  "parked",
  "sensor",
  "agent",
  "seated",
  "queued",
  "liquid",
  "gas",
  "gravity",
] as const;

export type Look = (typeof LOOKS)[number];

const RECORD_FLOATS = 8; // position, shade, rotation
const WIRE_FLOATS = 12;

export class Poses {
  readonly table = new Table(RECORD_FLOATS / 4);
  /** The GPU has only floats, so it gets positions as seen from here, near the camera. */
  readonly origin = new Vector3();
  #positions = new Float64Array(0);
  #rowsPlusOne = new Int32Array(0);

  /** -1 for an empty slot. */
  rowOf(slot: number): number {
    return (this.#rowsPlusOne[slot] ?? 0) - 1;
  }

  add(slot: number): number {
    const row = this.table.take();
    this.#positions = enlarged(this.#positions, 3 * (row + 1));
    this.#rowsPlusOne = enlarged(this.#rowsPlusOne, slot + 1);
    this.#rowsPlusOne[slot] = row + 1;
    return row;
  }

  remove(slot: number): void {
    this.table.giveBack(this.rowOf(slot));
    this.#rowsPlusOne[slot] = 0;
  }

  /** Takes a section of motion records. This is the page's one loop over the bodies that move. */
  move(doubles: Float64Array): void {
    const floats = new Float32Array(doubles.buffer, doubles.byteOffset, 2 * doubles.length);
    const words = new Uint32Array(doubles.buffer, doubles.byteOffset, 2 * doubles.length);
    const { data } = this.table;
    const positions = this.#positions;
    const { x, y, z } = this.origin;
    for (let from = 0; from < floats.length; from += WIRE_FLOATS) {
      const row = this.#rowsPlusOne[words[from + 11]] - 1;
      const to = row * RECORD_FLOATS;
      data[to] = (positions[3 * row] = doubles[from / 2]) - x;
      data[to + 1] = (positions[3 * row + 1] = doubles[from / 2 + 1]) - y;
      data[to + 2] = (positions[3 * row + 2] = doubles[from / 2 + 2]) - z;
      data[to + 3] = floats[from + 10];
      for (let i = 0; i < 4; i++) data[to + 4 + i] = floats[from + 6 + i];
    }
    this.table.touch();
  }

  moveOrigin(origin: Vector3): void {
    this.origin.copy(origin);
    const position = new Vector3();
    for (let row = 0; 3 * row + 2 < this.#positions.length; row++) {
      position.fromArray(this.#positions, 3 * row).sub(origin);
      position.toArray(this.table.data, row * RECORD_FLOATS);
    }
    this.table.touch();
  }

  /** Where a point of a body's own frame is in the world. */
  place(row: number, point: Vector3): Vector3 {
    const rotation = new Quaternion().fromArray(this.table.data, row * RECORD_FLOATS + 4);
    const position = new Vector3().fromArray(this.#positions, 3 * row);
    return position.add(point.clone().applyQuaternion(rotation));
  }

  lookOf(row: number): Look {
    return LOOKS[Math.floor(this.table.data[row * RECORD_FLOATS + 3])];
  }
}
