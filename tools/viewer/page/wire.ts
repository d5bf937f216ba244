// Reads the messages of tools/physctl/view. The layouts are those of the structs there.
import { Quaternion, Vector3 } from "three";

export enum Kind {
  Reset,
  Report,
  Removed,
  Bodies,
  Motions,
  Shape,
  Joints,
  Contacts,
  Casts,
  Ticks,
  Roads,
  Zones,
  Slice,
  Wheels,
}

export enum ShapeType {
  Sphere,
  Box,
  Capsule,
  Cylinder,
  Hull,
  Compound,
  Mesh,
  Heightfield,
  Plane = 10,
}

const utf8 = new TextDecoder();

/** A cursor in one section. The lists that it gives are views of the message, not copies. */
export class Reader {
  readonly #view: DataView;
  #at = 0;

  constructor(buffer: ArrayBuffer, start = 0, size = buffer.byteLength) {
    this.#view = new DataView(buffer, start, size);
  }

  get left(): number {
    return this.#view.byteLength - this.#at;
  }

  #skip(size: number): number {
    this.#at += size;
    return this.#at - size;
  }

  #place(size: number): [ArrayBuffer, number] {
    return [this.#view.buffer as ArrayBuffer, this.#view.byteOffset + this.#skip(size)];
  }

  u16(): number {
    return this.#view.getUint16(this.#skip(2), true);
  }

  u32(): number {
    return this.#view.getUint32(this.#skip(4), true);
  }

  u64(): bigint {
    return this.#view.getBigUint64(this.#skip(8), true);
  }

  f32(): number {
    return this.#view.getFloat32(this.#skip(4), true);
  }

  vector(): Vector3 {
    return new Vector3(this.f32(), this.f32(), this.f32());
  }

  point(): Vector3 {
    return new Vector3().fromArray(this.doubles(3));
  }

  rotation(): Quaternion {
    return new Quaternion(this.f32(), this.f32(), this.f32(), this.f32()).normalize();
  }

  words(count = this.left / 4): Uint32Array {
    return new Uint32Array(...this.#place(4 * count), count);
  }

  floats(count = this.left / 4): Float32Array {
    return new Float32Array(...this.#place(4 * count), count);
  }

  doubles(count = this.left / 8): Float64Array {
    return new Float64Array(...this.#place(8 * count), count);
  }

  /** Up to its first zero, if it has one. */
  text(size = this.left): string {
    const bytes = new Uint8Array(...this.#place(size), size);
    const end = bytes.indexOf(0);
    return end === 0 ? "" : utf8.decode(end < 0 ? bytes : bytes.subarray(0, end));
  }

  /** A reader of the next `size` bytes, which this one passes over with their padding. */
  part(size: number): Reader {
    return new Reader(...this.#place(Math.ceil(size / 8) * 8), size);
  }
}

export function* sections(message: ArrayBuffer): Generator<[Kind, Reader]> {
  for (const whole = new Reader(message); whole.left > 0;) {
    yield [whole.u32(), whole.part(whole.u32())];
  }
}
